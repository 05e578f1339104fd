#pragma once

#include <cstddef>
#include <type_traits>

namespace gemmflops {

/// Calls `visit` with `index`, which is below kCount, as an integral_constant.
template <std::size_t kCount, class Visit>
auto with_constant(std::size_t index, const Visit& visit) {
  if constexpr (kCount > 1) {
    if (index + 1 < kCount) return with_constant<kCount - 1>(index, visit);
  }
  return visit(std::integral_constant<std::size_t, kCount - 1>{});
}

}  // namespace gemmflops
