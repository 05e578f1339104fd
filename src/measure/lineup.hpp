// Which kernels a case runs, and what has come of each. Names such as "tuned:all" become kernels
// only once the device has said how many candidates there are.
#pragma once

#include <list>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "measure/measure.hpp"
#include "measure/outcome.hpp"

namespace gemmflops {

class Lineup {
 public:
  /// Gives an outcome to each name that has a fault, or that declines the case.
  Lineup(const Case& job, Device& device, std::span<const Kernel> kernels, const Faults& faults);

  [[nodiscard]] bool has_work() const;
  /// For each that has no outcome yet.
  void fail_the_rest(const char* status, const std::string& reason);

  /// Prepares the candidates, and gives the kernels that are left to be measured.
  std::vector<const Kernel*> resolve(const Announce& announce);

  Outcome& outcome_of(const Kernel& kernel) { return outcomes_[kernel.name]; }
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  /// Null, and with an outcome for `name`, if they can't be prepared.
  const std::vector<Launcher>* candidates_for(const std::string& name, const Kernel& kernel,
                                              const Announce& announce);
  [[nodiscard]] const Kernel* find(std::string_view name) const;

  const Case& job_;
  Device& device_;
  std::span<const Kernel> kernels_;
  /// One for each row.
  std::vector<std::string> names_;
  std::map<std::string, Outcome> outcomes_;
  std::map<const Kernel*, std::vector<Launcher>> candidates_;
  std::list<Kernel> single_candidates_;
};

}  // namespace gemmflops
