#include "plan/applying.hpp"

#include <fmt/format.h>

#include "util/errors.hpp"

namespace gemmflops {

bool Applying::take(const Axis& axis, Case& job) {
  const bool applies = axis.applies(job.problem);
  note(axis, job, applies);
  if (!applies) axis.reset(job);
  return applies;
}

void Applying::note(const Axis& axis, const Case& job, bool applies) {
  Case shown{.problem = job.problem};
  shown.problem.experts = 2;  // With one, a row shows no routing.
  Row row;
  axis.print(shown, row);
  applied_[{&axis, axis.field->text(row)}] |= applies;
}

void Applying::require_each_applied() const {
  for (const auto& [value, applied] : applied_) {
    if (applied) continue;
    throw BadInput(fmt::format("--{} {} applies to no case of this run; it is for {}",
                               value.first->flag(), value.second, value.first->applies_to));
  }
}

}  // namespace gemmflops
