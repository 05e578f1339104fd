// Moves one operand's tiles from global memory, through registers, into shared memory, where
// M or N is always the contiguous side.
#pragma once

#include <cstdint>

#include "kernels/cuda/common/types.cuh"

namespace gemmflops::gpu {

/// How an operand is read. The 16-byte ways need stored rows that are a multiple of 16 bytes.
enum class Access : std::uint8_t { kPacksAlongK, kPacksAlongSide, kElements };

/// The padding spreads the transposing writes over the banks.
template <class T, int kSide>
inline constexpr int kTilePitch = kSide + 16 / sizeof(T);

template <class T, int kSide, int kDepth, int kThreads, Access kAccess>
class TileLoader {
 public:
  static constexpr int kPitch = kTilePitch<T, kSide>;

  /// The first tile starts at `first_depth`, which is negative when k is ragged. Handling that
  /// piece first leaves the later ones without a test.
  __device__ TileLoader(const void* first, const MatrixDesc& operand, Index matrix, Index first_row,
                        Index first_depth, T* tile)
      : k_major_(kAccess == Access::kElements ? operand.k_major : kAccess == Access::kPacksAlongK),
        step_(k_major_ ? kDepth : kDepth * operand.stride),
        target_(tile + place_of(0)) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      // Rows past the edge repeat the last ones. Their results are never stored.
      const Index row = min(first_row + row_of(i), operand.side - (k_major_ ? 1 : kWidth));
      const Index depth = first_depth + depth_of(i);
      sources_[i] = static_cast<const T*>(first) +
                    (k_major_ ? (matrix * operand.side + row) * operand.stride + depth
                              : (matrix * operand.depth + depth) * operand.stride + row);
      held_[i] = depth < 0 ? Held{} : *reinterpret_cast<const Held*>(sources_[i]);
    }
  }

  __device__ void fetch_next() {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      sources_[i] += step_;
      held_[i] = *reinterpret_cast<const Held*>(sources_[i]);
    }
  }

  /// The tile after this one will go `to_next` values further.
  __device__ void store(int to_next) {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      T* target = target_ + (place_of(i) - place_of(0));
      if constexpr (kAccess == Access::kPacksAlongK) {
#pragma unroll
        for (int lane = 0; lane < kWidth; ++lane) target[lane * kPitch] = held_[i].lanes[lane];
      } else {
        *reinterpret_cast<Held*>(target) = held_[i];
      }
    }
    target_ += to_next;
  }

 private:
  static constexpr int kWidth = kAccess == Access::kElements ? 1 : 16 / sizeof(T);
  static constexpr int kLoads = kSide * kDepth / kWidth / kThreads;
  static_assert(kLoads * kWidth * kThreads == kSide * kDepth);
  using Held = Pack<T, kWidth>;

  // Neighbouring threads read neighbouring addresses. The thread's and the load's shares are kept
  // apart so that the second folds into a constant.
  template <unsigned kPerLine>
  __device__ static int along(int load) {
    return static_cast<int>(threadIdx.x % kPerLine + load * kThreads % kPerLine) * kWidth;
  }
  template <unsigned kPerLine>
  __device__ static int line(int load) {
    return static_cast<int>(threadIdx.x / kPerLine + load * kThreads / kPerLine);
  }
  [[nodiscard]] __device__ int row_of(int load) const {
    return k_major_ ? line<kDepth / kWidth>(load) : along<kSide / kWidth>(load);
  }
  [[nodiscard]] __device__ int depth_of(int load) const {
    return k_major_ ? along<kDepth / kWidth>(load) : line<kSide / kWidth>(load);
  }
  [[nodiscard]] __device__ int place_of(int load) const {
    return depth_of(load) * kPitch + row_of(load);
  }

  bool k_major_;
  Index step_;
  T* target_;
  const T* sources_[kLoads];
  Held held_[kLoads];
};

}  // namespace gemmflops::gpu
