#pragma once

#include <string>
#include <vector>

#include "core/case.hpp"
#include "plan/method.hpp"
#include "plan/read/suite.hpp"

namespace gemmflops {

struct Plan {
  std::vector<Case> cases;
  std::vector<std::string> notices;
  std::vector<std::string> warnings;
};

/// The cases of a suite, with the flags laid over each. Throws BadInput, naming the flag, the cause
/// and the way out.
Plan make_plan(const Request& flags, const Catalogue& catalogue, const Suite& suite = {});

}  // namespace gemmflops
