#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/case.hpp"
#include "plan/read/suite.hpp"

namespace gemmflops {

/// What planning needs to know of the kernels and of the devices that will run the cases.
struct Catalogue {
  std::vector<std::string_view> known_kernels;
  /// What `--kernel all` stands for.
  std::vector<std::string> device_kernels;
  std::vector<std::string> default_kernels;
  Index default_n = 0;
  /// The default with `--sustain`, where each kernel takes the whole time, and with `--model`.
  std::vector<std::string> sustained_kernels = {};
  /// These run whatever else is named.
  std::vector<std::string> plugins = {};
  /// Those that can be named as "tuned:3" and "tuned:all".
  std::vector<std::string> with_candidates = {};
  /// The GPU's SMs, for whole waves. 0 if unknown.
  Index processors = 0;
};

/// Throws BadInput.
Method plan_method(const Request& request, const Catalogue& catalogue);

struct Plan {
  std::vector<Case> cases;
  std::vector<std::string> notices;
  std::vector<std::string> warnings;
};

/// The cases of a suite, with the flags laid over each. Throws BadInput, naming the flag, the cause
/// and the way out.
Plan make_plan(const Request& flags, const Catalogue& catalogue, const Suite& suite = {});

}  // namespace gemmflops
