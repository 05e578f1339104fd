// Idea: fp64 on Hopper's tensor cores, which only mma.sync reaches. TMA does the loading, so the
// warps issue little but reads of shared memory and matrix instructions, and a tile's size can be
// chosen at run time.
//
// Layout: that of persistent/warp_consumer.cuh. A main loop's sizes are constants, but the layouts
// of A and B are only offsets.
#include "kernels/cuda/dmma/tiles.hpp"
#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/persistent/warp_consumer.cuh"
#include "kernels/cuda/ptx/mma.cuh"

namespace gemmflops::gpu {
namespace {

/// Where a lane finds its values of two blocks of 8 rows, in each quarter of a stage. Either way
/// round, 16 rows of a stage are 2 KiB, so further blocks lie at constant distances from these.
class FragmentOffsets {
 public:
  static constexpr int kBytesOf16Rows = 16 * kLineBytes;

  __device__ FragmentOffsets(int first_row, bool k_major) {
    const int lane = ptx::lane_index();
#pragma unroll
    for (int block = 0; block < 2; ++block) {
      const int row = first_row + 8 * block + lane / 4;
#pragma unroll
      for (int quarter = 0; quarter < 4; ++quarter) {
        // Any order of k does, if A and B agree. In this one neither layout meets a bank twice.
        const int k = (lane & 1) * 3 + (lane & 2) * 6 ^ quarter * 2;
        const int line = k_major ? row & 15 : k;
        const int along = k_major ? k : row & 15;
        offsets_[block][quarter] =
            ((row & ~15) + line) * kLineBytes + (8 * along ^ (line & 7) * 16);
      }
    }
  }

  [[nodiscard]] __device__ double read(std::uint32_t stage, int block, int quarter) const {
    return ptx::load_shared_double(stage + offsets_[block % 2][quarter] +
                                   block / 2 * kBytesOf16Rows);
  }

 private:
  int offsets_[2][4];
};

template <class Config>
class DmmaLoop {
 public:
  /// Where a lane's first sum lies in its warp's part.
  __device__ static int2 corner_of(int lane) { return {lane / 4, lane % 4 * 2}; }

  /// The warp's part begins `row` and `column` into the tile.
  __device__ DmmaLoop(const PersistentParameters<Config>& parameters, const Work&, int row,
                      int column)
      : a_(row, parameters.plan.loads[0].k_major),
        b_(parameters.plan.rows() + column, parameters.plan.loads[1].k_major) {}

  /// A step is a row of strips, each 8 columns by half of its k. They are read ahead, into the next
  /// stage at the step's end.
  template <int kDown, int kAcross>
  __device__ __forceinline__ void multiply(typename Config::Sums& sums,
                                           WarpPipeline<Config>& pipeline, int steps) const {
    constexpr int kStrips = 2 * kAcross;
    constexpr int kAhead = kAcross < 2 ? 1 : 2;
    double of_a[3][kDown][4];
    double of_b[kStrips + kAhead][2];
    const auto read = [&](std::uint32_t stage, int strip) {
      const int first = strip % kStrips / kAcross * 2;
#pragma unroll
      for (int q = 0; q < 2; ++q) {
        of_b[strip][q] = b_.read(stage, strip % kAcross, first + q);
#pragma unroll
        for (int i = 0; i < 2 * kDown && strip % kAcross == 0; ++i)
          of_a[strip / kAcross][i / 2][2 * q + i % 2] =
              a_.read(stage, i / 2 * 4 + i % 2, first + q);
      }
    };
    std::uint32_t stage = pipeline.a();
    pipeline.wait();
#pragma unroll
    for (int strip = 0; strip < kAhead; ++strip) read(stage, strip);
#pragma unroll 1
    do {
      const std::uint32_t empty = pipeline.remote_empty_barrier();
      pipeline.advance();
#pragma unroll
      for (int strip = 0; strip < kStrips; ++strip) {
        // The last step reads its own stage again, in vain.
        if (strip + kAhead == kStrips && steps > 1) {
          pipeline.wait();
          stage = pipeline.a();
        }
        read(stage, strip + kAhead);
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
          ptx::mma_k8(&sums.values[2 * i][strip % kAcross * 2],
                      &sums.values[2 * i + 1][strip % kAcross * 2], of_a[strip / kAcross][i],
                      of_b[strip]);
        }
      }
      ptx::mbarrier_arrive_cluster(empty);
#pragma unroll
      for (int q = 0; q < 2; ++q) {
#pragma unroll
        for (int strip = 0; strip < kAhead; ++strip) of_b[strip][q] = of_b[kStrips + strip][q];
#pragma unroll
        for (int i = 0; i < 2 * kDown; ++i)
          of_a[0][i / 2][2 * q + i % 2] = of_a[2][i / 2][2 * q + i % 2];
      }
    } while (--steps > 0);
  }

  __device__ static void finish(typename Config::Sums&) {}

 private:
  FragmentOffsets a_;
  FragmentOffsets b_;
};

struct DmmaRows {
  static constexpr int kCount = 4;
  static constexpr int kRun = 1;
  __device__ static constexpr int at(int i) { return i / 2 * 32 + i % 2 * 8; }
};

template <int kRows>
struct DmmaConfig : WarpConfig<Dtype::kFp64, BlockShape<kRows>> {
  static constexpr int kMostColumns = kWidestDmmaTile;
  static constexpr int kStrip = kDmmaStrip;
  static constexpr bool kStoresWholeLines = false;
  using Sums = Accumulators<double, DmmaRows, Spacing<kMostColumns / kStrip, 2, kStrip>>;
  using MainLoop = DmmaLoop<DmmaConfig>;
};

}  // namespace

Launcher dmma_launcher(const Problem& problem, const Tiling& tiling, Device& device) {
  return tiling.rows > kWarpgroupRows ? warp_launcher<DmmaConfig<128>>(problem, tiling, device)
                                      : warp_launcher<DmmaConfig<64>>(problem, tiling, device);
}

}  // namespace gemmflops::gpu
