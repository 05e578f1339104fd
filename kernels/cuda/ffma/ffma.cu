// Idea: `register`'s multiply-adds, with nothing else in their way. TMA does the loading and a
// warpgroup of its own any transposing, so the main loop has no stores and no barrier of the block,
// and a tile's size can be chosen at run time.
//
// Layout: that of persistent/warp_consumer.cuh. The consumers find both operands MN-major, in
// blocks of 32 rows with a plain line for each k.
#include "kernels/cuda/common/outer_product.cuh"
#include "kernels/cuda/ffma/tiles.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/warp_consumer.cuh"

namespace gemmflops::gpu {
namespace {

constexpr int kDepth = kLineBytes / sizeof(float);

/// Four values from each block.
template <int kCount>
__device__ void read_fragment(float (&fragment)[kCount], std::uint32_t first) {
#pragma unroll
  for (int i = 0; i < kCount; i += 4) {
    const float4 four = ptx::load_shared_four(first + i / 4 * kDepth * kLineBytes);
    fragment[i] = four.x;
    fragment[i + 1] = four.y;
    fragment[i + 2] = four.z;
    fragment[i + 3] = four.w;
  }
}

template <class Config>
class FfmaLoop {
 public:
  /// Where a lane's first sum lies in its warp's part.
  __device__ static int2 corner_of(int lane) {
    const int2 place = place_of_lane(lane);
    return {4 * place.x, 4 * place.y};
  }

  /// The warp's part begins `row` and `column` into the tile.
  __device__ FfmaLoop(const PersistentParameters<Config>& parameters, const Work& work, int row,
                      int column)
      : k_left_(parameters.k - work.first_step * kDepth), k_stride_(work.direction * kDepth) {
    const int2 corner = corner_of(ptx::lane_index());
    const auto offset_of = [](int side) { return (side & ~31) * kLineBytes + (side & 31) * 4; };
    a_offset_ = offset_of(row + corner.x);
    b_offset_ = offset_of(parameters.plan.rows() + column + corner.y);
  }

  template <int kDown, int kAcross>
  __device__ __forceinline__ void multiply(typename Config::Sums& sums,
                                           WarpPipeline<Config>& pipeline, int steps) {
    // Given a longer stretch of the widest form, ptxas shuffles the multiply-adds until many of
    // them reuse nothing. And up to four forms, which run at once, share the instruction cache.
    constexpr int kAtOnce = kDown * kAcross > 6 ? 2 : kDown == 2 && kAcross <= 2 ? 8 : 4;
    float of_a[2][4 * kDown];
    float of_b[2][4 * kAcross];
#pragma unroll 1
    do {
      std::uint32_t a = pipeline.a() + a_offset_;
      std::uint32_t b = pipeline.a() + b_offset_;
      // Past k there are only zeros.
      const std::uint32_t end = a + min(k_left_, kDepth) * kLineBytes;
      pipeline.wait();
      read_fragment(of_a[0], a);
      read_fragment(of_b[0], b);
#pragma unroll 1
      do {
#pragma unroll
        for (int k = 0; k < kAtOnce; ++k) {
          // The last of a stage reads in vain.
          read_fragment(of_a[(k + 1) % 2], a + (k + 1) * kLineBytes);
          read_fragment(of_b[(k + 1) % 2], b + (k + 1) * kLineBytes);
          add_outer_product(sums, of_a[k % 2], of_b[k % 2]);
        }
        a += kAtOnce * kLineBytes;
        b += kAtOnce * kLineBytes;
      } while (a < end);
      __syncwarp();
      ptx::mbarrier_arrive_cluster(pipeline.remote_empty_barrier());
      pipeline.advance();
      k_left_ -= k_stride_;
    } while (--steps > 0);
  }

  __device__ static void finish(typename Config::Sums& sums) { untie_from_epilogue(sums); }

 private:
  int k_left_;
  int k_stride_;
  int a_offset_;
  int b_offset_;
};

struct FfmaConfig : WarpConfig<Dtype::kFp32, BlockShape<128, true>> {
  static constexpr int kMostColumns = kWidestFfmaTile;
  static constexpr int kStrip = kFfmaStrip;
  static constexpr bool kStoresWholeLines = true;
  using Sums = Accumulators<float, Spacing<8, 4, 32>, Spacing<kMostColumns / 16, 4, kStrip>>;
  using MainLoop = FfmaLoop<FfmaConfig>;
};

}  // namespace

Launcher ffma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  return warp_launcher<FfmaConfig>(problem, tiling, device);
}

}  // namespace gemmflops::gpu
