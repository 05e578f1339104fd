#pragma once

namespace gemmflops::gpu {

/// What a tile costs, in SM cycles, in a kernel that is bound by its arithmetic and has a block for
/// each piece. The figures were fitted to random shapes on an H100.
struct BlockCost {
  double step_cycles = 0;
  /// Prologue and epilogue.
  double fixed_cycles = 0;
  /// The blocks that an SM holds at once.
  int per_sm = 1;
  /// An SM with fewer blocks than it can hold has too few warps to hide their waits. For each that
  /// its last round lacks, it loses this share of a block's time.
  double lost_per_vacancy = 0;
};

}  // namespace gemmflops::gpu
