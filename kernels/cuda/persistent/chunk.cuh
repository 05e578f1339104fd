// A chunk: a warp's 16 rows of sums over the columns that make Config::kChunkBytes of C.
#pragma once

#include "device/scalars.hpp"
#include "kernels/cuda/persistent/parameters.cuh"

namespace gemmflops::gpu {

/// Calls `visit` with the size of C's elements.
template <class Config, class Visit>
__device__ void with_element_size(const PersistentParameters<Config>& parameters,
                                  const Visit& visit) {
  constexpr int kOwnSize = sizeof(typename Config::Output);
  if constexpr (kOwnSize >= 4) {
    visit(std::integral_constant<int, kOwnSize>{});
  } else {
    // Given one if and its else, ptxas puts the rarer code first, and a jump before the other.
    const auto is_wide = [&] {
      int wide = parameters.epilogue.desc.scalar == Scalar::kF32 ? 1 : 0;
      asm volatile("" : "+r"(wide));
      return wide != 0;
    };
    if (!is_wide()) visit(std::integral_constant<int, kOwnSize>{});
    if (is_wide()) visit(std::integral_constant<int, 4>{});
  }
}

/// The words are in the order in which stmatrix takes them: by 8 columns, and then by 8 rows.
template <int kSize, class Config, class Sums>
__device__ void pack_chunk(const PersistentParameters<Config>& parameters,
                           std::uint32_t (&words)[Config::kChunkWords], const Sums& sums,
                           int chunk) {
  const auto pack_as = [&]([[maybe_unused]] auto type) {
#pragma unroll
    for (int i = 0; i < Config::kChunkWords; ++i) {
      const int word = chunk * Config::kChunkWords + i;
      if constexpr (kSize == 8) {
        const auto halves =
            copy_bits<uint2>(sums.values[word / 4 % 2][word / 8 * 2 + word / 2 % 2]);
        words[i] = word % 2 == 0 ? halves.x : halves.y;
      } else if constexpr (kSize == 4) {
        const auto sum = sums.values[word / 2 % 2][word / 4 * 2 + word % 2];
        // Sums that were turned have no other epilogue.
        words[i] = copy_bits<std::uint32_t>(Config::kTurns ? parameters.epilogue.alpha * sum : sum);
      } else if constexpr (std::is_same_v<decltype(type), __half>) {
        const auto* pair = &sums.values[word % 2][word / 2 * 2];
        words[i] = copy_bits<std::uint32_t>(__floats2half2_rn(pair[0], pair[1]));
      } else {
        const auto* pair = &sums.values[word % 2][word / 2 * 2];
        words[i] = copy_bits<std::uint32_t>(__floats2bfloat162_rn(pair[0], pair[1]));
      }
    }
  };
  // Only the 8-bit floats have two narrow outputs.
  if (kSize == 2 && size_of(Config::kInput) == 1 &&
      parameters.epilogue.desc.scalar == Scalar::kF16) {
    pack_as(__half{});
  } else {
    pack_as(typename Config::Output{});
  }
}

}  // namespace gemmflops::gpu
