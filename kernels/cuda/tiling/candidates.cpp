#include "kernels/cuda/tiling/candidates.hpp"

#include <set>

#include "device/tensor_cores.hpp"
#include "kernels/cuda/dmma/tiles.hpp"
#include "kernels/cuda/ffma/tiles.hpp"
#include "kernels/cuda/gemv/tiles.hpp"
#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/register/tiles.hpp"
#include "kernels/cuda/tiling/occupancy.hpp"
#include "kernels/cuda/tiling/shortfall.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kLeastStepsPerPiece = 2;

/// The blocks that load a tile together. The slower the arithmetic, the less that gains.
constexpr int kMostWgmmaSharers = 4;

struct WarpKernel {
  NativeKernel kernel;
  int widest;
  int strip;
  int most_sharers;
  /// A thread's neighbouring rows, which are columns if it computes Cᵀ.
  Index run;
};
constexpr WarpKernel kDmmaKernel{NativeKernel::kDmma, kWidestDmmaTile, kDmmaStrip, 2, 1};
constexpr WarpKernel kFfmaKernel{NativeKernel::kFfma, kWidestFfmaTile, kFfmaStrip, 1, 4};

/// Gathers tiles, each with the ways in which it can share out k.
class Candidates {
 public:
  Candidates(const Problem& problem, const DeviceInfo& gpu) : problem_(problem), gpu_(gpu) {}

  template <class Tiles>
  std::vector<Tiling> of_table(NativeKernel kernel, const Tiles& tiles) && {
    for (const auto& tile : tiles) {
      if (tile.dtype != mma_dtype(problem_)) continue;
      if constexpr (std::is_same_v<decltype(tile), const MmaTile&>) {
        if (!tile.is_compiled_for(gpu_.usable_capability())) continue;
      }
      Tiling tiling{kernel, tile.rows, tile.columns, tile.depth()};
      tiling.blocks_per_sm =
          std::min(tile.blocks_per_sm, blocks_in_shared_memory(tile.shared_bytes(), gpu_));
      if (tiling.blocks_per_sm > 0) add(tiling, tile.sums_in_cluster(), tile.has_stream_k());
    }
    return std::move(tilings_);
  }

  /// `form` has the arithmetic, and says whether the problem is a swapped one.
  std::vector<Tiling> of_wgmma(Tiling form) && {
    const KernelInput b = inputs_of(problem_, form.kernel, form.arithmetic).b;
    for (const int rows : kWgmmaHeights) {
      if (rows - kWarpgroupRows >= problem_.m) break;
      form.rows = rows;
      const auto exists = [&](int columns) {
        return has_width(form.arithmetic, columns, b.k_major);
      };
      add_widths(form, widest_tile(form.arithmetic, b.scalar, rows), kMostWgmmaSharers, exists);
      if (!may_ping_pong(form.arithmetic, rows)) continue;
      Tiling ping_pong = form;
      ping_pong.is_ping_pong = true;
      add_widths(ping_pong, kWidestPingPongTile, kMostWgmmaSharers, exists);
    }
    return std::move(tilings_);
  }

  std::vector<Tiling> of_warps(const WarpKernel& kernel, Tiling form) && {
    for (const int rows : kWarpTileHeights) {
      if (rows - 32 >= problem_.m) break;
      form.rows = rows;
      const int step = warp_tile_width_step(rows, kernel.strip);
      add_widths(form, kernel.widest, kernel.most_sharers,
                 [&](int columns) { return columns % step == 0; });
    }
    return std::move(tilings_);
  }

 private:
  template <class HasWidth>
  void add_widths(Tiling tiling, int widest, int most_sharers, const HasWidth& has_width) {
    tiling.depth = static_cast<int>(kLineBytes / problem_.b().element_bytes());
    // Of the widths that make equally many tiles, only the least is worth having.
    Index fewest_tiles = problem_.n + 1;
    for (tiling.columns = kWidthStep; tiling.columns <= widest; tiling.columns += kWidthStep) {
      const auto tiles = ceil_div<Index>(problem_.n, tiling.columns);
      if (!has_width(tiling.columns) || tiles == fewest_tiles) continue;
      fewest_tiles = tiles;
      for (tiling.blocks_per_sm = 1; tiling.blocks_per_sm <= 2; ++tiling.blocks_per_sm)
        add_clusters(tiling, most_sharers);
    }
  }

  void add_clusters(Tiling tiling, int most_sharers) {
    const SharedLayout shared(tiling);
    const bool half_sm = tiling.blocks_per_sm == 2;
    if (shared.stages < 3 || (half_sm && consumers_of(tiling) > 1)) return;
    const bool experts = problem_.experts > 1;
    const int sum_bytes = tiling.is_swapped
                              ? cluster_sum_bytes(tiling.columns, tiling.rows, problem_.sum_size())
                              : cluster_sum_bytes(tiling.rows, tiling.columns, problem_.sum_size());
    // The kernel that turns has the code to add in a cluster only for Cᵀ.
    const bool holds_sums = sum_bytes <= shared.scales_offset &&
                            (tiling.is_swapped || tiling.arithmetic != Arithmetic::kTurned);
    const int most = half_sm || experts ? std::min(most_sharers, 2) : most_sharers;
    for (const auto& [down, across] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}) {
      if (problem_.m <= (down - 1) * tiling.rows * problem_.experts) continue;
      if (problem_.n <= Index{across - 1} * tiling.columns) continue;
      // Each sharer's part of a box is whole periods of the swizzle.
      if (tiling.columns % (8 * down) != 0) continue;
      if (down * across > most) continue;
      tiling.cluster_down = down;
      tiling.cluster_across = across;
      tiling.band_rows = band_rows(tiling);
      if (!tiling.is_ping_pong) {
        add(tiling, holds_sums && !experts, has_stream_k(consumers_of(tiling)));
      } else if (may_gain_by_ping_pong(tiling)) {
        keep(tiling);
      }
    }
  }

  /// It takes a second tile to hide the first. Narrow tiles, and those of experts, seldom gain.
  [[nodiscard]] bool may_gain_by_ping_pong(const Tiling& tiling) const {
    constexpr int kLeastColumns = 96;
    return count_blocks(problem_, tiling) > count_slots(tiling, gpu_) &&
           tiling.columns >= kLeastColumns && problem_.experts == 1;
  }

  /// Nearby SMs merge their requests for the operand that a cluster doesn't share. So the tiles
  /// that need the same part of it, or else of the longer one, are numbered in a run: along a row
  /// of C, or down a whole column. A run reads all of the other operand, which must stay in L2.
  [[nodiscard]] int band_rows(const Tiling& tiling) const {
    constexpr double kUsableShareOfL2 = 0.65;
    const bool along_rows =
        tiling.multicast_blocks() > 1 ? tiling.cluster_down > 1 : tiling.rows > tiling.columns;
    const double bytes = (along_rows ? problem_.b() : problem_.a()).bytes() / real(problem_.batch);
    const bool overflows = bytes > kUsableShareOfL2 * real(gpu_.cache_bytes) &&
                           count_blocks(problem_, tiling) > gpu_.processors;
    if (overflows || problem_.experts > 1) return Tiling().band_rows;
    return along_rows ? tiling.rows * tiling.cluster_down : static_cast<int>(problem_.m);
  }

  void add(const Tiling& whole, bool may_sum_in_cluster, bool may_stream_k) {
    keep(whole);
    const bool has_clusters = gpu_.compute_capability == 90 &&
                              (is_persistent(whole.kernel) || gpu_.usable_capability() == 90);
    if (may_sum_in_cluster && has_clusters) add_splits_in_cluster(whole);
    // Both of these need the count of tiles, which with experts only the device knows.
    if (problem_.experts > 1) return;
    add_splits(whole);
    if (may_stream_k) add_stream_k(whole);
  }

  void keep(const Tiling& tiling) {
    // One after the other, two launches would take twice the time.
    if (gpu_.overlaps_in_graphs ||
        !takes_second_launch(tiling, count_blocks(problem_, tiling), gpu_))
      tilings_.push_back(tiling);
  }

  [[nodiscard]] Index most_splits(const Tiling& whole) const {
    return whole.steps(problem_) / kLeastStepsPerPiece;
  }

  void add_splits_in_cluster(const Tiling& whole) {
    constexpr int kMostWaves = 4;
    Tiling tiling = whole;
    tiling.sums_in_cluster = true;
    for (tiling.splits = 2;
         tiling.splits <= most_splits(whole) && tiling.cluster_blocks() <= kMostClusterBlocks;
         ++tiling.splits) {
      if (count_blocks(problem_, tiling) <= kMostWaves * count_slots(tiling, gpu_)) keep(tiling);
    }
  }

  /// The counts that come nearest to giving each SM a whole number of blocks.
  void add_splits(const Tiling& whole) {
    const double tiles = count_blocks(problem_, whole);
    if (tiles > count_slots(whole, gpu_)) return;
    std::set<Index> counts;
    for (int halves = 1; halves <= 4 * whole.blocks_per_sm; halves += halves < 2 ? 1 : 2) {
      const auto count = static_cast<Index>(halves * gpu_.processors / tiles / 2);
      counts.insert(std::min(count, most_splits(whole)));
    }
    // Clusters of four strand some SMs, which only a second launch could reach.
    if (whole.cluster_blocks() == 4) {
      const auto count = static_cast<Index>(blocks_in_clusters(4, 1, gpu_) / tiles);
      counts.insert(std::min(count, most_splits(whole)));
    }
    Tiling tiling = whole;
    for (const Index count : counts) {
      tiling.splits = static_cast<int>(count);
      if (count > 1) keep(tiling);
    }
  }

  void add_stream_k(const Tiling& whole) {
    constexpr int kMostShares = 4;
    const int workers = count_slots(whole, gpu_) / whole.cluster_blocks();
    const auto tiles = static_cast<int>(
        std::fmod(count_blocks(problem_, whole) / whole.cluster_blocks(), workers));
    // What a share costs its SM besides its steps: a start, and the writing of its sums.
    const bool is_wgmma = whole.kernel == NativeKernel::kWgmma;
    const double extra_steps = is_wgmma ? 5 + 160000.0 / (whole.rows * whole.columns) : 5;
    Tiling tiling = whole;
    for (int shares = 1; tiles > 0 && shares <= kMostShares; ++shares) {
      // The idle SMs work through their shares while the tile's own SM does the rest.
      const int turns = ceil_div(tiles * shares, workers - tiles);
      const double steps = (real(whole.steps(problem_)) - turns * extra_steps) / (shares + turns);
      if (steps < kLeastStepsPerPiece) return;
      tiling.stream_k = {tiles, shares, static_cast<int>(steps)};
      keep(tiling);
    }
  }

  const Problem& problem_;
  const DeviceInfo& gpu_;
  std::vector<Tiling> tilings_;
};

/// The kernels that may be the fastest for the problem on this card.
std::vector<NativeKernel> suitable_kernels(const Problem& problem, const DeviceInfo& gpu) {
  using enum NativeKernel;
  const int capability = gpu.compute_capability;
  const std::optional<NativeKernel> mma = mma_kernel_for(problem.dtype, gpu);
  constexpr Index kMostGemvRows = 16;
  const bool has_persistent = capability == 90 && !gpu.lacks_wgmma_code;
  if (problem.dtype == Dtype::kFp32) {
    std::vector kernels{kRegister};
    if (has_persistent) kernels.push_back(kFfma);
    if (gpu.usable_capability() >= 80 && problem.m <= kMostGemvRows * problem.experts)
      kernels.push_back(kGemv);
    return kernels;
  }
  if (problem.dtype == Dtype::kFp64 && has_persistent) return {kDmma};
  if (problem.dtype == Dtype::kFp64)
    return {mma && (capability == 80 || capability == 90 || capability == 100) ? kMma : kRegister};
  if (has_persistent) {
    // mma can read tf32 in any layout, where wgmma needs a transposed copy.
    if (problem.dtype == Dtype::kTf32 && mma) return {kWgmma, kMma};
    return {kWgmma};
  }
  return {mma.value_or(kTiled)};
}

/// The forms that turn or swap have no more of an epilogue than alpha and stores of whole runs, and
/// an expert's first row can lie anywhere in a box.
bool is_bare(const Problem& problem, Index run) {
  return problem.experts == 1 && problem.beta == 0 && problem.epilogue == Fusion{} &&
         problem.scale == Scale::kNone && (problem.n | problem.c_stride()) % run == 0;
}

std::vector<Tiling> wgmma_tilings(const Problem& problem, const DeviceInfo& gpu) {
  const Arithmetic own = wgmma_arithmetic(problem);
  Tiling form{.kernel = NativeKernel::kWgmma, .arithmetic = own};
  std::vector<Tiling> tilings = Candidates(problem, gpu).of_wgmma(form);
  if (!is_bare(problem, 16 / problem.c().element_bytes())) return tilings;
  for (const bool is_swapped : {false, true}) {
    form.is_swapped = is_swapped;
    const Problem product = as_multiplied(problem, form);
    const bool turns = problem.dtype == Dtype::kTf32 && !product.a().k_major;
    form.arithmetic = turns ? Arithmetic::kTurned : own;
    if (is_swapped ? may_swap(problem.dtype, own) : turns)
      std::ranges::copy(Candidates(product, gpu).of_wgmma(form), std::back_inserter(tilings));
  }
  return tilings;
}

std::vector<Tiling> warp_tilings(const WarpKernel& kernel, const Problem& problem,
                                 const DeviceInfo& gpu) {
  const auto of = [&](bool is_swapped) {
    const Tiling form{.kernel = kernel.kernel, .is_swapped = is_swapped};
    return Candidates(as_multiplied(problem, form), gpu).of_warps(kernel, form);
  };
  std::vector<Tiling> tilings = of(false);
  if (is_bare(problem, kernel.run)) std::ranges::copy(of(true), std::back_inserter(tilings));
  return tilings;
}

}  // namespace

std::optional<NativeKernel> mma_kernel_for(Dtype dtype, const DeviceInfo& gpu) {
  if (dtype == Dtype::kFp32) return std::nullopt;
  if (gpu.usable_capability() >= first_mma_capability(describe(dtype).input))
    return NativeKernel::kMma;
  if (std::ranges::count(kTuringTiles, dtype, &MmaTile::dtype) > 0 &&
      has_tensor_cores_for(gpu, dtype).value_or(true))
    return NativeKernel::kTuringMma;
  return std::nullopt;
}

std::optional<std::string> shortfall_on(const DeviceInfo& gpu, const Problem& problem) {
  if (!has_tensor_cores_for(gpu, problem.dtype).value_or(false)) return std::nullopt;
  const NativeKernel best = suitable_kernels(problem, gpu).front();
  if (best == NativeKernel::kTiled)
    return "it leaves the tensor cores idle, as this build has no code for them: rebuild it for "
           "this card, with CUDA 12.4 or later";
  const int generation = gpu.compute_capability / 10;
  if (problem.dtype != Dtype::kFp64 && (generation == 10 || generation == 11))
    return "mma.sync can't approach this card's peak, which takes tcgen05 instructions";
  if (problem.dtype != Dtype::kFp64 && generation == 9 && best != NativeKernel::kWgmma)
    return "mma.sync can't approach this card's peak, which takes wgmma instructions";
  if (is_fp8(problem.dtype) && generation == 12 && gpu.name.find("GeForce") != std::string::npos)
    return "plain fp8 mma.sync can't approach this card's peak, which takes the block-scaled form";
  return std::nullopt;
}

std::vector<Tiling> tilings_of(NativeKernel kernel, const Problem& problem, const DeviceInfo& gpu) {
  switch (kernel) {
    case NativeKernel::kGemv:
      return Candidates(problem, gpu).of_table(kernel, kGemvTiles);
    case NativeKernel::kRegister:
      return Candidates(problem, gpu).of_table(kernel, kRegisterTiles);
    case NativeKernel::kTuringMma:
      return Candidates(problem, gpu).of_table(kernel, kTuringTiles);
    case NativeKernel::kMma:
      return Candidates(problem, gpu).of_table(kernel, kMmaTiles);
    case NativeKernel::kWgmma:
      return wgmma_tilings(problem, gpu);
    case NativeKernel::kDmma:
      return warp_tilings(kDmmaKernel, problem, gpu);
    case NativeKernel::kFfma:
      return warp_tilings(kFfmaKernel, problem, gpu);
    default:
      return {kTiledTiling};
  }
}

std::vector<Tiling> fp16x3_tilings(const Problem& problem, const DeviceInfo& gpu) {
  return Candidates(problem, gpu)
      .of_wgmma({.kernel = NativeKernel::kWgmma, .arithmetic = Arithmetic::kFp16x3});
}

std::vector<Tiling> native_tilings(const Problem& problem, const DeviceInfo& gpu) {
  std::vector<Tiling> all;
  bool all_copy = true;
  for (const NativeKernel kernel : suitable_kernels(problem, gpu)) {
    const std::vector<Tiling> tilings = tilings_of(kernel, problem, gpu);
    all.insert(all.end(), tilings.begin(), tilings.end());
    const KernelInputs inputs = inputs_of(problem, kernel);
    all_copy = all_copy && (inputs.a.is_copy || inputs.b.is_copy);
  }
  // On a small product, the launch of a copy can cost more than tensor cores save.
  if (all_copy) all.push_back(kTiledTiling);
  return all;
}

}  // namespace gemmflops::gpu
