// One binary uses the widest vectors of whichever CPU runs it.
#pragma once

#include <type_traits>

namespace gemmflops {

template <int kBytes>
using VectorBytes = std::integral_constant<int, kBytes>;

template <class T, int kBytes>
using Vector [[gnu::vector_size(kBytes)]] = T;

/// Tests lower it, to run what a CPU with narrower vectors would.
inline int most_vector_bytes = 64;

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx512f,fma"), gnu::flatten]] void run_with_avx512(const Work& work) {
  work(VectorBytes<64>{});
}

template <class Work>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Work& work) {
  work(VectorBytes<32>{});
}
#endif

/// Calls `work(VectorBytes<N>{})`, with it and all that it calls compiled for N-byte vectors.
/// Call it inside a parallel region: a region within `work` would be compiled apart.
template <class Work>
void with_widest_vectors(const Work& work) {
#ifdef __x86_64__
  if (most_vector_bytes >= 64 && __builtin_cpu_supports("avx512f")) return run_with_avx512(work);
  if (most_vector_bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return run_with_avx2(work);
#endif
  work(VectorBytes<16>{});
}

}  // namespace gemmflops
