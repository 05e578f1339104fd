#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

/// What the output files already have of this host. Where they are `shared`, the rows of running
/// runs are theirs to save. Throws BadInput.
std::vector<Row> rows_to_resume(const std::vector<std::string>& files, bool shared);

/// Takes out of a device's cases what `saved` answers, and adds those rows to `finished`. A
/// kernel's fault counts as done: running again must not erase the evidence. Another build of a
/// plugin answers nothing.
void take_finished(std::vector<Case>& cases, const std::string& device, const Builds& builds,
                   std::span<const Row> saved, std::vector<Row>& finished);

/// For a kernel that is added to a case whose baseline is done. `resumed` must outlive it.
class SavedBaselines {
 public:
  explicit SavedBaselines(std::span<const Row> resumed);

  void add_speedup(Row& row) const;

 private:
  std::unordered_map<std::string, const Row*> rows_;
};

}  // namespace gemmflops
