// This process's place among those that srun or mpirun started.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.hpp"

namespace gemmflops {

struct Rank {
  int number = 0;
  int count = 1;
  /// Among the ranks of this host.
  int local_number = 0;
  bool hosts_are_shared = false;

  /// From Open MPI's, PMI's or Slurm's variables.
  static Rank from_environment();

  /// Fills in `{host}` and `{rank}`. Throws BadInput if another rank would get the same name.
  [[nodiscard]] std::string own_file(const std::string& pattern) const;
};

struct Shard {
  int number = 0;
  int count = 1;
  bool from_launcher = false;

  /// `I/N` or `auto`. Throws BadInput.
  static Shard parse(std::string_view text, const Rank& rank);

  /// Every Nth, so that a sweep's large cases are spread over all the shards.
  [[nodiscard]] std::vector<Case> share_of(std::vector<Case> cases) const;
};

}  // namespace gemmflops
