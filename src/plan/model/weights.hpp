#pragma once

#include <string_view>
#include <vector>

#include "plan/model/config.hpp"

namespace gemmflops {

/// A matrix that every token is multiplied by, in `layers` layers; or by `active` of `experts`.
struct Weight {
  std::string_view name;
  Side out;
  Side in;
  Index layers;
  bool quantised = true;
  Index experts = 1;
  Index active = 1;
};

/// One GPU's share of them, among `shards` under tensor parallelism. Throws BadInput.
std::vector<Weight> weights_of(const ModelConfig& config, Index shards);

}  // namespace gemmflops
