// Each rule lists its kernel's tilings and estimates their times, in SM cycles. Only the order of
// the estimates matters.
#include "kernels/cuda/tiling/rules.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/register/tiles.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kLeastStepsPerSplit = 2;
// Fitted, in cycles. A stream-K share costs its SM a start (more where that takes a block of its
// own) and the writing of its accumulators. The tile's last piece then waits for them and adds
// them.
constexpr double kCyclesPerShare = 2000;
constexpr double kShareBytesPerCycle = 24;
constexpr double kFixupCycles = 700;
constexpr double kFixupCyclesPerByte = 0.025;
constexpr double kOwnBlockCyclesPerShare = 4000;

class Ranking {
 public:
  Ranking(const Problem& problem, const DeviceInfo& gpu)
      : problem_(problem), sms_(gpu.processors) {}

  /// Adds the tiling as it is, and with the splits of k that come nearest to filling the card.
  void add(Tiling tiling, int blocks_per_sm, const std::function<double(const Tiling&)>& cycles) {
    const Index slots = Index{sms_in_clusters(tiling, sms_)} * blocks_per_sm;
    const Index tiles = tiling.blocks(problem_);
    const Index most = ceil_div<Index>(problem_.k, tiling.depth) / kLeastStepsPerSplit;
    std::vector<Index> splits{1};
    if (tiles <= slots) {
      for (const Index count : {slots / tiles / 2, slots / tiles, 2 * slots / tiles}) {
        if (std::min(count, most) > splits.back()) splits.push_back(std::min(count, most));
      }
    }
    for (const Index count : splits) {
      tiling.splits = static_cast<int>(count);
      entries_.emplace_back(cycles(tiling) + reducing_cycles(tiling), tiling);
    }
  }

  /// Adds the tiling with each way of multicast out its last wave. It has one block on an SM.
  void add_stream_k(Tiling tiling, double step_cycles, double fixed_cycles,
                    const std::function<double(const Tiling&)>& cycles) {
    constexpr int kMostShares = 4;
    const int cluster = tiling.cluster_blocks();
    const int workers = sms_ / cluster;
    const auto tiles = static_cast<int>(tiling.blocks(problem_) / cluster % workers);
    const double bytes = real(problem_.sum_size() * tiling.rows * tiling.columns);
    const double per_share = fixed_cycles + kCyclesPerShare + bytes / kShareBytesPerCycle;
    for (int shares = 1; tiles > 0 && shares <= kMostShares; ++shares) {
      // The idle SMs work through their shares in the time that the tile's own SM needs for the
      // rest.
      const int turns = ceil_div(tiles * shares, workers - tiles);
      const double steps =
          (real(tiling.steps(problem_)) - turns * per_share / step_cycles) / (shares + turns);
      if (steps < kLeastStepsPerSplit) return;
      tiling.stream_k = {tiles, shares, static_cast<int>(steps)};
      entries_.emplace_back(
          cycles(tiling) + kFixupCycles + kFixupCyclesPerByte * bytes * (1 + shares), tiling);
    }
  }

  void add(const Tiling& tile, const BlockCost& block) {
    const auto cycles = [&](const Tiling& tiling) {
      const double per_sm = tiling.waves(problem_, sms_);
      const double blocks = std::ceil(per_sm);
      const double vacant = std::ceil(blocks / block.per_sm) * block.per_sm - blocks;
      return (per_sm + vacant * block.lost_per_vacancy) * real(tiling.steps(problem_)) *
                 block.step_cycles +
             blocks * block.fixed_cycles;
    };
    add(tile, block.per_sm, cycles);
    if (block.per_sm == 1) add_stream_k(tile, block.step_cycles, kOwnBlockCyclesPerShare, cycles);
  }

  std::vector<Tiling> fastest_first() {
    std::ranges::stable_sort(entries_, {}, &Entry::first);
    std::vector<Tiling> tilings(entries_.size());
    std::ranges::transform(entries_, tilings.begin(), &Entry::second);
    return tilings;
  }

 private:
  using Entry = std::pair<double, Tiling>;

  [[nodiscard]] double reducing_cycles(const Tiling& tiling) const {
    // Fitted: starting the second kernel, and its pace through the partial sums in L2.
    constexpr double kLaunchCycles = 2900;
    constexpr double kBytesPerSmCycle = 13.5;
    if (tiling.splits == 1) return 0;
    return kLaunchCycles + real(problem_.c_elements()) * real(tiling.splits * problem_.sum_size()) /
                               (kBytesPerSmCycle * sms_);
  }

  const Problem& problem_;
  int sms_;
  std::vector<Entry> entries_;
};

/// Nearby SMs merge their requests for the operand that a cluster doesn't share (see
/// wgmma_cost.cpp). So the tiles that need the same part of it, or else of the longer one, are
/// numbered in a run: along a row of C, or down a whole column. A run reads all of the other
/// operand, which must stay in L2.
int wgmma_band_rows(const Problem& problem, const Tiling& tiling, const DeviceInfo& gpu) {
  const bool along_rows =
      tiling.cluster_blocks() > 1 ? tiling.cluster_down > 1 : tiling.rows > tiling.columns;
  constexpr double kUsableShareOfL2 = 0.65;
  const double bytes =
      (along_rows ? problem.b().bytes() : problem.a().bytes()) / real(problem.batch);
  if (bytes > kUsableShareOfL2 * real(gpu.cache_bytes) && tiling.blocks(problem) > gpu.processors) {
    return tiling.band_rows;
  }
  return along_rows ? tiling.rows * tiling.cluster_down : static_cast<int>(problem.m);
}

}  // namespace

std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& gpu) {
  const Arithmetic arithmetic = wgmma_arithmetic(problem.dtype);
  return tilings_on_wgmma({problem, repacked(problem.a()), repacked(problem.b())}, arithmetic, gpu);
}

std::vector<Tiling> tilings_on_wgmma(const WgmmaProduct& product, Arithmetic arithmetic,
                                     const DeviceInfo& gpu) {
  const Problem& problem = product.problem;
  Ranking ranking(problem, gpu);
  const auto depth = static_cast<int>(128 / problem.a().element_bytes());
  for (const WgmmaTile& tile : kWgmmaTiles) {
    if (!tile.serves(problem.dtype)) continue;
    const auto add = [&](int down, int across) {
      Tiling tiling{tile.rows, tile.columns, depth, 1, down, across};
      tiling.arithmetic = arithmetic;
      tiling.band_rows = wgmma_band_rows(problem, tiling, gpu);
      const auto cycles = [&](const Tiling& form) {
        return wgmma_cycles(product, form, gpu.processors);
      };
      ranking.add(tiling, 1, cycles);
      if (tile.has_stream_k()) {
        ranking.add_stream_k(tiling, wgmma_step_cycles(product, tiling, gpu.processors), 0, cycles);
      }
    };
    add(1, 1);
    if (problem.m > tile.rows) add(2, 1);
    if (problem.n > tile.columns) add(1, 2);
    if (problem.m > tile.rows && problem.n > tile.columns) add(2, 2);
  }
  std::vector<Tiling> tilings = ranking.fastest_first();
  // One after the other, two launches would take twice the time.
  std::erase_if(tilings, [&](const Tiling& tiling) {
    return !gpu.overlaps_in_graphs && expects_second_launch(problem, tiling, gpu.processors);
  });
  return tilings;
}

std::vector<Tiling> mma_tilings(const Problem& problem, const DeviceInfo& gpu) {
  Ranking ranking(problem, gpu);
  const auto depth = static_cast<int>(128 / problem.a().element_bytes());
  for (const MmaTile& tile : kMmaTiles) {
    if (tile.dtype == problem.dtype) ranking.add({tile.rows, tile.columns, depth}, tile.cost);
  }
  return ranking.fastest_first();
}

std::vector<Tiling> register_tilings(const Problem& problem, const DeviceInfo& gpu) {
  Ranking ranking(problem, gpu);
  for (const RegisterTile& tile : kRegisterTiles) {
    if (tile.dtype == problem.dtype) ranking.add({tile.rows, tile.columns, tile.depth}, tile.cost);
  }
  return ranking.fastest_first();
}

NativeKernel choose_native_kernel(const Problem& problem, const DeviceInfo& gpu) {
  const int capability = gpu.compute_capability;
  if (problem.dtype == Dtype::kFp32) return NativeKernel::kRegister;

  // On a product this small, the launch of a copy costs more than tensor cores save.
  const bool repacks = needs_repacking(problem.a()) || needs_repacking(problem.b());
  if (repacks && problem.k <= 64 && problem.c_elements() <= Index{1024} * gpu.processors) {
    return NativeKernel::kTiled;
  }
  if (problem.dtype == Dtype::kFp64) {
    const bool has_fp64_tensor_cores = capability == 80 || capability == 90 || capability == 100;
    return has_fp64_tensor_cores ? NativeKernel::kMma : NativeKernel::kRegister;
  }
  if (capability == 90 && !gpu.lacks_wgmma_code) return NativeKernel::kWgmma;
  const bool fp8 = describe(problem.dtype).input == Scalar::kE4m3;
  return capability >= 80 && !fp8 ? NativeKernel::kMma : NativeKernel::kTiled;
}

}  // namespace gemmflops::gpu
