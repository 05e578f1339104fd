// One binary uses the widest vectors of whichever CPU runs it.
#pragma once

#include <string_view>
#include <type_traits>

namespace gemmflops {

template <int kBytes>
using VectorBytes = std::integral_constant<int, kBytes>;

template <class T, int kBytes>
using Vector [[gnu::vector_size(kBytes)]] = T;

/// Tests lower it, to run what a CPU with narrower vectors would.
inline int most_vector_bytes = 64;

// An instruction set's `run` calls `work`, with it and all that it calls compiled for that set.
// Call it inside a parallel region: a region within `work` would be compiled apart.
// Each has its own `broadcast`, because GCC breaks one up in a function of a narrower set.

/// What every CPU of this architecture has.
struct BaseVectors {
#if defined(__x86_64__)
  static constexpr std::string_view kName = "SSE2";
  static constexpr int kRegisters = 16;
#elif defined(__aarch64__)
  static constexpr std::string_view kName = "NEON";
  static constexpr int kRegisters = 32;
#else
  static constexpr std::string_view kName = "portable";
  static constexpr int kRegisters = 16;
#endif
  static constexpr int kBytes = 16;
  static bool is_here() { return true; }

  template <class Work>
  [[gnu::flatten]] static void run(const Work& work) {
    work();
  }
  template <class Lanes, class Lane>
  static void broadcast(Lanes& lanes, Lane lane) {
    lanes = lane - Lanes{};
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr std::string_view kName = "AVX2";
  static constexpr int kRegisters = 16;
  static constexpr int kBytes = 32;
  static bool is_here() {
    return most_vector_bytes >= kBytes && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma");
  }

  template <class Work>
  [[gnu::target("avx2,fma"), gnu::flatten]] static void run(const Work& work) {
    work();
  }
  template <class Lanes, class Lane>
  [[gnu::target("avx2,fma")]] static void broadcast(Lanes& lanes, Lane lane) {
    lanes = lane - Lanes{};
  }
};

struct Avx512 {
  static constexpr std::string_view kName = "AVX-512";
  static constexpr int kRegisters = 32;
  static constexpr int kBytes = 64;
  static bool is_here() {
    return most_vector_bytes >= kBytes && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }

  template <class Work>
  [[gnu::target("avx512bw,avx512vl,fma"), gnu::flatten]] static void run(const Work& work) {
    work();
  }
  template <class Lanes, class Lane>
  [[gnu::target("avx512bw,avx512vl,fma")]] static void broadcast(Lanes& lanes, Lane lane) {
    lanes = lane - Lanes{};
  }
};
#endif

/// Runs `work(VectorBytes<N>{})` with the widest set that is here.
template <class Work>
void with_widest_vectors(const Work& work) {
  const auto run = [&]<class Set>(Set) { Set::run([&] { work(VectorBytes<Set::kBytes>{}); }); };
#ifdef __x86_64__
  if (Avx512::is_here()) return run(Avx512{});
  if (Avx2::is_here()) return run(Avx2{});
#endif
  run(BaseVectors{});
}

}  // namespace gemmflops
