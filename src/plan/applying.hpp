// An axis that doesn't apply to a case takes its default there. A value that applies to no case
// of the run was a mistake.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/axes.hpp"

namespace gemmflops {

class Applying {
 public:
  /// Notes the axis's value in this case, and resets it if it doesn't apply. Says whether it did
  /// apply.
  bool take(const Axis& axis, Case& job);

  void note(const Axis& axis, const Case& job, bool applies);

  /// Throws BadInput for the first value that has applied to no case.
  void require_each_applied() const;

 private:
  /// By the axis and the value.
  std::map<std::pair<const Axis*, std::string>, bool> applied_;
};

}  // namespace gemmflops
