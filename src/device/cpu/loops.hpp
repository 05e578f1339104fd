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

/// The best instruction that this CPU has for a dtype, over and over.
struct PeakLoop {
  /// Loops of one name run equally many rounds a second.
  std::string name;
  int vector_bits = 0;
  /// Of one thread.
  double flop_per_round = 0;
  void (*spin)(Index rounds) = nullptr;
};

PeakLoop peak_loop(Dtype dtype);

struct MemoryLoop {
  Index bytes;
  std::function<void()> read_once;
};

/// Over a buffer that is too large for the caches.
MemoryLoop memory_loop(Device& cpu);

void start_and_join_threads();

}  // namespace gemmflops
