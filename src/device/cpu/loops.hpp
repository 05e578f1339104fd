// Bare loops on all of OpenMP's threads, which show the most that the CPU can do.
#pragma once

#include <functional>

#include "device/device.hpp"
#include "device/operation.hpp"

namespace gemmflops {

/// Of the widest vectors that this CPU has.
int vector_bits();

/// The FLOP of one thread's round. `T` is float or double.
template <class T>
double flop_per_round(Operation operation);

template <class T>
void spin(Operation operation, Index rounds);

struct MemoryLoop {
  Index bytes;
  std::function<void()> read_once;
};

/// Over a buffer that is too large for the caches.
MemoryLoop memory_loop(Device& cpu);

void start_and_join_threads();

}  // namespace gemmflops
