// Each rule lists its kernel's tilings and estimates their times, in SM cycles. Only the order of
// the estimates matters.
#include "kernels/cuda/tilings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "kernels/cuda/operand.hpp"
#include "kernels/cuda/wgmma/cost.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kLeastStepsPerSplit = 2;

double real(Index value) { return static_cast<double>(value); }

class Ranking {
 public:
  Ranking(const Problem& problem, const DeviceInfo& gpu)
      : problem_(problem), sms_(gpu.processors) {}

  /// Adds the tiling as it is, and with the splits of k that come nearest to filling the card.
  void add(Tiling tiling, int blocks_per_sm, const std::function<double(const Tiling&)>& cycles) {
    // A cluster lies within one group of SMs, so those of four strand some: 12 of an H100's 132.
    const bool strands = tiling.cluster_down * tiling.cluster_across == 4;
    const Index slots = strands ? sms_ * 10 / 11 : Index{sms_} * blocks_per_sm;
    const Index tiles = tiling.blocks(problem_);
    const Index most = ceil_div<Index>(problem_.k, tiling.depth) / kLeastStepsPerSplit;
    std::vector<Index> splits{1};
    if (tiles <= slots) {
      for (const Index count : {slots / tiles / 2, slots / tiles, 2 * slots / tiles}) {
        if (std::min(count, most) > splits.back()) splits.push_back(std::min(count, most));
      }
    }
    for (const Index count : splits) {
      if (strands && (count == 1 || tiles * count > slots)) continue;
      tiling.splits = static_cast<int>(count);
      entries_.emplace_back(cycles(tiling) + reducing_cycles(tiling), tiling);
    }
  }

  /// Adds the tiling with each way of sharing out its last wave. It has one block on an SM.
  void add_tails(Tiling tiling, double step_cycles, double fixed_cycles,
                 const std::function<double(const Tiling&)>& cycles) {
    constexpr int kMostShares = 4;
    const int cluster = tiling.cluster_down * tiling.cluster_across;
    const int workers = sms_ / cluster;
    const auto tiles = static_cast<int>(tiling.blocks(problem_) / cluster % workers);
    const double bytes = real(problem_.sum_size() * tiling.rows * tiling.columns);
    const double per_share = fixed_cycles + 2000 + bytes / 24;
    for (int shares = 1; tiles > 0 && shares <= kMostShares; ++shares) {
      // The idle SMs work through their shares in the time that the tile's own SM needs for the
      // rest.
      const int turns = ceil_div(tiles * shares, workers - tiles);
      const double steps =
          (real(tiling.steps(problem_)) - turns * per_share / step_cycles) / (shares + turns);
      if (steps < kLeastStepsPerSplit) return;
      tiling.tail = {tiles, shares, static_cast<int>(steps)};
      entries_.emplace_back(cycles(tiling) + 3000 + bytes * (0.03 + 0.02 * shares), tiling);
    }
  }

  /// For a kernel that is bound by its arithmetic, and has a block for each piece.
  void add(const Tiling& tile, double step_cycles, double fixed_cycles, int blocks_per_sm) {
    const auto cycles = [&](const Tiling& tiling) {
      const double per_sm = tiling.waves(problem_, sms_);
      // An SM with fewer blocks than it can hold has too few warps to hide their waits.
      const double idling = 1 + 0.25 * std::max(0.0, blocks_per_sm / std::ceil(per_sm) - 1);
      return per_sm * real(tiling.steps(problem_)) * step_cycles * idling +
             std::ceil(per_sm) * fixed_cycles;
    };
    add(tile, blocks_per_sm, cycles);
    if (blocks_per_sm == 1) add_tails(tile, step_cycles, fixed_cycles, cycles);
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
    constexpr double kLaunchCycles = 3400;
    constexpr double kBytesPerSmCycle = 28;
    if (tiling.splits == 1) return 0;
    return kLaunchCycles + real(problem_.c_elements()) * real(tiling.splits * problem_.sum_size()) /
                               (kBytesPerSmCycle * sms_);
  }

  const Problem& problem_;
  int sms_;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& gpu) {
  Ranking ranking(problem, gpu);
  const auto depth = static_cast<int>(128 / problem.input_size());
  for (const WgmmaTile& tile : kWgmmaTiles) {
    if (!tile.serves(problem.dtype)) continue;
    const auto add = [&](int down, int across) {
      Tiling tiling{tile.rows, tile.columns, depth, 1, down, across};
      // SMs that lie side by side fetch a line that both want only once. In low bands they also
      // share the operand that the pair doesn't. But each band reads all of B, so it must be in L2.
      const bool b_stays = problem.b_bytes() / real(problem.batch) < 0.65 * real(gpu.cache_bytes);
      if (down == 2 && (b_stays || tiling.blocks(problem) <= gpu.processors)) {
        tiling.band_rows = 512;
      }
      const auto cycles = [&](const Tiling& form) {
        return wgmma_cycles(problem, form, gpu.processors);
      };
      ranking.add(tiling, 1, cycles);
      if (tile.splits_tail() && down * across < 4) {
        ranking.add_tails(tiling, wgmma_step_cycles(problem, tiling), 0, cycles);
      }
    };
    add(1, 1);
    if (problem.m > tile.rows) add(2, 1);
    if (problem.n > tile.columns) add(1, 2);
    if (problem.m > tile.rows && problem.n > tile.columns) add(2, 2);
  }
  return ranking.fastest_first();
}

std::vector<Tiling> mma_tilings(const Problem& problem, const DeviceInfo& gpu) {
  Ranking ranking(problem, gpu);
  const auto depth = static_cast<int>(128 / problem.input_size());
  if (problem.dtype == Dtype::kFp64) {
    ranking.add({128, 128, depth}, 2100, 4000, 1);
    ranking.add({128, 64, depth}, 1085, 1000, 2);
    ranking.add({64, 64, depth}, 580, 500, 3);
  } else {
    ranking.add({128, 128, depth}, 1100, 2000, 2);
  }
  return ranking.fastest_first();
}

std::vector<Tiling> register_tilings(const Problem& problem, const DeviceInfo& gpu) {
  Ranking ranking(problem, gpu);
  // 128 multiply-adds a cycle, and the share of instructions that are one.
  const auto add = [&](Tiling tiling, double efficiency, int blocks_per_sm) {
    const double elements = tiling.rows * tiling.columns;
    ranking.add(tiling, elements * tiling.depth / 128 / efficiency, elements / 8, blocks_per_sm);
  };
  if (problem.dtype == Dtype::kFp64) {
    add({128, 64, 8}, 0.35, 1);
    return ranking.fastest_first();
  }
  add({128, 256, 8}, 0.83, 1);
  add({128, 64, 8}, 0.75, 3);
  add({16, 128, 32}, 0.47, 4);
  return ranking.fastest_first();
}

NativeKernel choose_native_kernel(const Problem& problem, const DeviceInfo& gpu) {
  const int capability = gpu.compute_capability;
  if (problem.dtype == Dtype::kFp32) return NativeKernel::kRegister;

  // On a product this small, the launch of a copy costs more than tensor cores save.
  const bool repacks =
      Operand::a_of(problem).needs_repacking() || Operand::b_of(problem).needs_repacking();
  if (repacks && problem.k <= 64 && problem.c_elements() <= Index{1024} * gpu.processors) {
    return NativeKernel::kTiled;
  }
  if (problem.dtype == Dtype::kFp64) {
    const bool has_fp64_tensor_cores = capability == 80 || capability == 90 || capability == 100;
    return has_fp64_tensor_cores ? NativeKernel::kMma : NativeKernel::kRegister;
  }
  if (capability == 90) return NativeKernel::kWgmma;
  const bool fp8 = describe(problem.dtype).input == Scalar::kE4m3;
  return capability >= 80 && !fp8 ? NativeKernel::kMma : NativeKernel::kTiled;
}

}  // namespace gemmflops::gpu
