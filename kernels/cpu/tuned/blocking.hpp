// How a task is cut into blocks for the caches, and what is packed.
#pragma once

#include "kernels/cpu/tuned/tasks.hpp"

namespace gemmflops::cpu {

/// Whether Cᵀ = Bᵀ·Aᵀ is the quicker, as it reads a far larger operand in the order of memory.
bool gains_by_transposing(const Panel& a, const Panel& b);

struct Blocking {
  /// B's block, which stays in the level-2 cache while the strips of A pass.
  Index depth;
  Index columns;
  bool packs_a;
  bool packs_b;
  /// Whether B is one column, for Unit::dots.
  bool by_dots;
  /// The rows of A that are packed at once.
  Index packed_rows;
};

Blocking blocking_for(const Panel& a, const Panel& b, const Unit& unit, Index level2_bytes);

/// From one packed line or strip to the next, for this many bytes of each step.
Index packed_pitch(Index steps, Index step_bytes);

/// What a thread needs for any task of at most this size.
struct ScratchBytes {
  Index packed_b;
  Index packed_a;
  Index sums;
};

ScratchBytes scratch_for(const TaskSize& task, Index k, const Unit& unit, Index level2_bytes);

}  // namespace gemmflops::cpu
