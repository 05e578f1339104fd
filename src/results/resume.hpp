#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/row.hpp"
#include "run/job.hpp"

namespace gemmflops {

/// Takes out of the jobs what the output files already have of this host and device, and returns
/// those rows. A kernel's fault counts as done: running again must not erase the evidence. Throws
/// BadInput.
std::vector<Row> take_finished(std::vector<Job>& jobs, const std::vector<std::string>& files);

/// For a kernel that is added to a case whose baseline is done. `resumed` must outlive it.
class SavedBaselines {
 public:
  explicit SavedBaselines(std::span<const Row> resumed);

  void add_speedup(Row& row) const;

 private:
  std::unordered_map<std::string, const Row*> rows_;
};

}  // namespace gemmflops
