#pragma once

#include <vector>

#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/wgmma/kernel.cuh"
#include "kernels/cuda/wgmma/tensor_map.hpp"

namespace gemmflops::gpu {

/// The boxes that a TmaLoader asks for.
inline CUtensorMap input_map(const void* first, const MatrixDesc& operand, int side, int sharers) {
  if (!operand.k_major) return make_tensor_map(first, operand, 2 * mn_block(side), 64 / sharers);
  return make_tensor_map(first, operand, kLineBytes, rows_loaded(operand, side, sharers) / sharers);
}

/// What nothing reads again makes room in L2 for the rest.
inline ptx::Eviction eviction(bool is_read_again) {
  return is_read_again ? ptx::Eviction::kNormal : ptx::Eviction::kFirst;
}

struct GridLaunch {
  WgmmaGrid grid;
  LaunchShape shape;
};

/// One launch, or two where not all the clusters of four fit: see WgmmaGrid.
template <class Config>
std::vector<GridLaunch> plan_launches(const WgmmaJob& job, const TileScheduler& scheduler) {
  const auto across = static_cast<unsigned>(job.tiling.cluster_across);
  const auto cluster = static_cast<unsigned>(job.tiling.cluster_blocks());
  const unsigned workers = std::min(flat_grid(scheduler.pieces()), job.sms / cluster);
  const auto shape_of = [](unsigned blocks, unsigned cluster_blocks) {
    return LaunchShape{blocks, Config::kThreads, sizeof(typename Config::Shared), true,
                       cluster_blocks};
  };
  const LaunchShape whole = shape_of(workers * cluster, cluster);
  load_kernel(wgmma_kernel<Config>, whole.shared_bytes);
  const unsigned fit = cluster < 4 ? workers : resident_clusters(wgmma_kernel<Config>, whole);
  const bool early = !reduces_late(job.tiling, whole.blocks, job.sms);
  if (fit >= workers) return {{{0, workers, across, early}, whole}};
  return {{{0, workers, across, true}, shape_of(fit * cluster, cluster)},
          {{fit * cluster, workers, 1, early}, shape_of((workers - fit) * cluster, 2)}};
}

template <class Config>
Launch launch_for_config(const WgmmaJob& job) {
  const Tiling& tiling = job.tiling;
  const TileScheduler scheduler(job.problem, tiling);
  const std::vector<GridLaunch> launches = plan_launches<Config>(job, scheduler);
  const int stage_lines = rows_loaded(job.a, Config::kRows, tiling.cluster_across) +
                          rows_loaded(job.b, Config::kColumns, tiling.cluster_down);

  return [=](const Operands& operands, void* stream) {
    const Output output = job.split_k.output(operands);
    const bool stores_by_tma = !needs_repacking(output.desc);
    for (const auto& [grid, shape] : launches) {
      const WgmmaParameters<Config> parameters{
          input_map(operands.a, job.a, Config::kRows, static_cast<int>(grid.sharers_of_a)),
          input_map(operands.b, job.b, Config::kColumns, job.tiling.cluster_down),
          stores_by_tma ? make_tensor_map(output.c, output.desc, Config::kChunkBytes, kWarpRows)
                        : CUtensorMap{},
          job.problem,
          EpilogueOf<Config>(output),
          scheduler,
          grid,
          static_cast<unsigned>(stage_lines * kLineBytes),
          static_cast<unsigned>(job.tiling.cluster_down),
          static_cast<unsigned>(job.tiling.cluster_across),
          job.a.k_major,
          job.b.k_major,
          stores_by_tma,
          job.stream_k.fixup(),
          eviction(job.problem.n > Config::kColumns * job.tiling.cluster_across),
          eviction(job.problem.m > Config::kRows * job.tiling.cluster_down),
          eviction(job.tiling.splits > 1),
          job.scales,
          job.condition};
      launch(wgmma_kernel<Config>, shape, stream, parameters);
    }
    job.split_k.reduce(operands, stream);
  };
}

/// Compiles the kernel for each of the dtype's tiles, and picks the job's.
template <class Math, std::size_t kIndex = 0>
Launch launch_for_math(const WgmmaJob& job) {
  if constexpr (kIndex == kWgmmaTiles.size()) {
    throw std::logic_error("wgmma has no tile " + job.tiling.name());
  } else {
    constexpr WgmmaTile kTile = kWgmmaTiles[kIndex];
    if constexpr (kTile.serves(Math::kDtype)) {
      if (job.tiling.rows == kTile.rows && job.tiling.columns == kTile.columns) {
        return launch_for_config<WgmmaConfig<Math, kTile.rows, kTile.columns>>(job);
      }
    }
    return launch_for_math<Math, kIndex + 1>(job);
  }
}

template <Dtype kDtype>
Launch wgmma_launch(const WgmmaJob& job) {
  return launch_for_math<Math<kDtype>>(job);
}

}  // namespace gemmflops::gpu
