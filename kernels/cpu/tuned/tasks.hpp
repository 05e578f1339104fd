#pragma once

#include "kernels/cpu/tuned/unit.hpp"

namespace gemmflops::cpu {

/// The most of C that one task has. Tasks share nothing, so no thread waits for another.
struct TaskSize {
  Index rows;
  Index columns;
};

/// The one with which the threads should end soonest.
TaskSize task_size(const Problem& problem, const Unit& unit, int threads);

}  // namespace gemmflops::cpu
