// The products of one step of a model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plan/read/shape_list.hpp"
#include "plan/request.hpp"

namespace gemmflops {

struct Step {
  /// The model's, for its scenarios.
  std::string name;
  /// A scenario for each.
  std::vector<Index> tokens;
  Index shards = 1;
  bool train = false;
  /// So that the config's own doesn't matter.
  bool dtype_is_overridden = false;
};

// These throw BadInput.

ShapeList model_cases(std::string_view config_text, const Step& step);

/// By `--model`, `--tokens`, `--tp` and `--train`. Empty without them.
ShapeList read_model(const Request& request);

/// The config.json that `--model` means by this name.
std::string model_file(const std::string& name);

}  // namespace gemmflops
