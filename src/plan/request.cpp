#include "plan/request.hpp"

namespace gemmflops {

Request Request::overridden_by(const Request& above) const {
  Request merged = *this;
  // What is given above also displaces the flags that it can't be combined with.
  if (!above.shape.empty() || !above.shapes.empty() || above.model) {
    for (const char* size : {"m", "n", "k"}) merged.axes.erase(size);
    merged.shape = merged.shapes = {};
    if (!above.model) {
      merged.model = merged.tp = std::nullopt;
      merged.tokens = {};
      merged.train.reset();
    }
    merged.resizes_shapes = above.resizes_shapes;
  } else if (above.has_sizes()) {
    merged.resizes_shapes = true;
  }
  if (above.once.value_or(false) || above.samples || above.sustain) {
    merged.once.reset();
    merged.samples = merged.sustain = std::nullopt;
  }
  if (above.format || above.json) {
    merged.format.reset();
    merged.json.reset();
  }
  for (const auto& [flag, entries] : above.axes) merged.axes[flag] = entries;
  const Request unset;
  for (const Flag& flag : kFlags) {
    std::visit(
        [&](auto member) {
          if (above.*member != unset.*member) merged.*member = above.*member;
        },
        flag.member);
  }
  return merged;
}

}  // namespace gemmflops
