#include "device/cpu/loops.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "device/cpu/instructions.hpp"

namespace gemmflops {
namespace {

// Enough to cover the latency of two pipes, and few enough for x86's 16 vector registers.
#ifdef __x86_64__
constexpr int kChains = 12;
#else
constexpr int kChains = 24;
#endif

template <class T, Operation kOperation>
void spin_one_thread(Index rounds) {
  with_widest_vectors([&](auto bytes) {
    using Values = Vector<T, bytes()>;
    // Volatile at both ends, so that the compiler can neither work the loop out nor drop it. These
    // operands never lead to the subnormal numbers that some CPUs are slow on.
    volatile T opaque = kOperation == Operation::kMultiply ? T{1} : T{0.5};
    const Values operand = Values{} + opaque;
    Values chains[kChains];
    for (Values& chain : chains) chain = Values{} + opaque;
    for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
      for (Values& chain : chains) {
        if constexpr (kOperation == Operation::kAdd) chain = chain + operand;
        if constexpr (kOperation == Operation::kMultiply) chain = chain * operand;
        if constexpr (kOperation == Operation::kMultiplyAdd) chain = chain * operand + operand;
      }
    }
    for (const Values& chain : chains) {
      for (std::size_t lane = 0; lane < bytes() / sizeof(T); ++lane) opaque = chain[lane];
    }
  });
}

template <class I>
void spin_instruction(Index rounds) {
#pragma omp parallel
  I::Set::run([&] {
    // Each chain is a factor of its own product, or the compiler would multiply only once.
    volatile typename I::Sum opaque = 0;
    typename I::Sums zeros;
    I::Set::broadcast(zeros, opaque);
    typename I::Sums chains[kChains];
#pragma GCC unroll 24
    for (auto& chain : chains) I::Set::broadcast(chain, opaque);
    for (Index round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
      for (auto& chain : chains) I::add(chain, chain, zeros);
    }
#pragma GCC unroll 24
    for (const auto& chain : chains) zeros += chain;
    [[maybe_unused]] const volatile typename I::Sums kept = zeros;
  });
}

template <class I>
void spin_tiles(Index rounds) {
#pragma omp parallel
  {
    const amx::Tiles tiles;
    for (Index round = 0; round < rounds; ++round) {
      I::template add_tiles<0, 4, 6>();
      I::template add_tiles<1, 4, 7>();
      I::template add_tiles<2, 5, 6>();
      I::template add_tiles<3, 5, 7>();
    }
  }
}

void read_block(const std::byte* first, Index size) {
  with_widest_vectors([&](auto bytes) {
    using Words = Vector<std::uint64_t, bytes()>;
    Words sum{};
    for (Index offset = 0; offset < size; offset += bytes()) {
      Words words;
      std::memcpy(&words, first + offset, sizeof words);
      sum += words;
    }
    [[maybe_unused]] const volatile Words kept = sum;
  });
}

}  // namespace

int vector_bits() {
  int bits = 0;
  with_widest_vectors([&](auto bytes) { bits = 8 * bytes(); });
  return bits;
}

template <class T>
double flop_per_round(Operation operation) {
  return static_cast<double>(flop_of(operation)) * kChains * vector_bits() / (8 * sizeof(T));
}

template <class T>
void spin(Operation operation, Index rounds) {
#pragma omp parallel
  {
    if (operation == Operation::kAdd) spin_one_thread<T, Operation::kAdd>(rounds);
    if (operation == Operation::kMultiply) spin_one_thread<T, Operation::kMultiply>(rounds);
    if (operation == Operation::kMultiplyAdd) spin_one_thread<T, Operation::kMultiplyAdd>(rounds);
  }
}

template double flop_per_round<float>(Operation);
template double flop_per_round<double>(Operation);
template void spin<float>(Operation, Index);
template void spin<double>(Operation, Index);

PeakLoop peak_loop(Dtype dtype) {
  PeakLoop loop;
  with_instruction_for(dtype, true, [&]<class I>(I) {
    loop.vector_bits = 8 * I::Set::kBytes;
    loop.name = fmt::format("{}-bit {}", loop.vector_bits, I::kName);
    if constexpr (I::kOnTiles) {
      loop.flop_per_round = 2 * 4 * I::kLanes * I::kLanes * I::kLanes * I::kGroup;
      loop.spin = spin_tiles<I>;
    } else {
      loop.flop_per_round = 2 * kChains * I::kLanes * I::kGroup;
      loop.spin = spin_instruction<I>;
    }
  });
  return loop;
}

MemoryLoop memory_loop(Device& cpu) {
  constexpr Index kBlock = Index{1} << 20;
  const Index wanted = std::clamp(4 * cpu.info().cache_bytes, 256 * kBlock, 768 * kBlock);
  const Index blocks = std::max<Index>(1, std::min(wanted, cpu.free_bytes() / 2) / kBlock);
  const Buffer buffer = cpu.allocate(blocks * kBlock);
  std::byte* const first = buffer.get();
  madvise(first, static_cast<std::size_t>(blocks * kBlock), MADV_HUGEPAGE);  // Fewer faults.
  // Pages that were never written all read from one page of zeros.
#pragma omp parallel for schedule(static)
  for (Index block = 0; block < blocks; ++block) std::memset(first + block * kBlock, 1, kBlock);
  return {blocks * kBlock, [buffer, first, blocks] {
#pragma omp parallel for schedule(static)
            for (Index block = 0; block < blocks; ++block)
              read_block(first + block * kBlock, kBlock);
          }};
}

void start_and_join_threads() {
#pragma omp parallel
  {
    [[maybe_unused]] const volatile int kept = 0;
  }
}

}  // namespace gemmflops
