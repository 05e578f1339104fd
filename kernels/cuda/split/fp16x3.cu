#include "kernels/cuda/split/split.hpp"
#include "kernels/cuda/wgmma/launch.cuh"

namespace gemmflops::gpu {

/// A line's first two quarters hold high parts, and the others low ones.
struct Fp16x3 : Math<Dtype::kFp32> {
  static constexpr Scalar kInput = Scalar::kF16;
  static constexpr Arithmetic kArithmetic = Arithmetic::kFp16x3;
  static constexpr int kProducts = 6;

  /// low·high, high·low, and last high·high, so that the tensor core's truncation spares the small.
  __device__ static constexpr int2 quarters(int product) {
    return {product % 2 + (product < 2 ? 2 : 0), product % 2 + (product / 2 == 1 ? 2 : 0)};
  }

  /// Undoes the scaling of rows and columns. The warp reads the columns' scales together and passes
  /// them round, which saves registers.
  template <class Down, class Across>
  __device__ static void finish(Accumulators<float, Down, Across>& sums, const Place& place,
                                const WgmmaScales& scales, const MatrixDesc& c) {
    const int lane = static_cast<int>(threadIdx.x % 32);
    const float* rows = scales.rows + place.matrix * c.side + place.row;
    const float* columns = scales.columns + place.matrix * c.depth + place.column;
    const float row_scales[2] = {rows[min(0, place.rows - 1)], rows[min(8, place.rows - 1)]};
    float column_scales[Across::kCount / 8];
#pragma unroll
    for (int i = 0; i < Across::kCount / 8; ++i)
      column_scales[i] = columns[min(32 * i + lane - lane % 4 * 2, place.columns - 1)];
#pragma unroll
    for (int j = 0; j < Across::kCount; ++j) {
      const float scale =
          __shfl_sync(~0U, column_scales[Across::at(j) / 32], Across::at(j) % 32 + lane % 4 * 2);
      sums.values[0][j] *= row_scales[0] * scale;
      sums.values[1][j] *= row_scales[1] * scale;
    }
  }
};

Launch fp16x3_launch(const WgmmaJob& job) { return launch_for_math<Fp16x3>(job); }

}  // namespace gemmflops::gpu
