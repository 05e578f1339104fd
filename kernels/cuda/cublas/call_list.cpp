#include "kernels/cuda/cublas/call_list.hpp"

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "core/routing.hpp"

namespace gemmflops::gpu::cublas {
namespace {

template <class T>
T* advanced(T* first, Index bytes) {
  if (first == nullptr) return nullptr;
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + bytes);
}

}  // namespace

Operands Call::operands_within(const Operands& whole) const {
  return {advanced(whole.a, a),
          advanced(whole.b, b),
          advanced(whole.c0, c),
          advanced(whole.c, c),
          advanced(whole.bias, bias),
          advanced(whole.a_scales, a_scales),
          advanced(whole.b_scales, b_scales)};
}

std::vector<Call> calls_of(const Problem& problem) {
  constexpr Index kScaleBytes = sizeof(float);
  const std::vector<std::int32_t> offsets = expert_offsets(problem);
  // Scales must begin at a multiple of 16 bytes. So with one for each row, an expert starts up to
  // three rows early, and the experts before it come later and overwrite those.
  const bool starts_early = problem.scale == Scale::kRow;
  std::vector<Call> calls;
  for (Index expert = 0; expert < problem.experts; ++expert) {
    const Index own_first = offsets.begin()[expert];
    const Index end = offsets.begin()[expert + 1];
    if (own_first == end) continue;
    const Index first = starts_early ? own_first / 4 * 4 : own_first;
    calls.push_back({end - first, problem.a_index(0, first, 0) * problem.a().element_bytes(),
                     problem.b_index(expert, 0, 0) * problem.b().element_bytes(),
                     problem.c_index(0, first, 0) * problem.c().element_bytes(),
                     problem.bias_index(expert, 0) * problem.bias().element_bytes(),
                     problem.a_scales().index(0, first, 0) * kScaleBytes,
                     problem.b_scales().index(expert, 0, 0) * kScaleBytes});
  }
  if (starts_early) std::ranges::reverse(calls);
  return calls;
}

}  // namespace gemmflops::gpu::cublas
