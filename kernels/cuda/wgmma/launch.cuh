#pragma once

#include <utility>
#include <vector>

#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/wgmma/kernel.cuh"
#include "kernels/cuda/wgmma/tensor_map.hpp"

namespace gemmflops::gpu {

/// The boxes that a Feed asks for.
inline CUtensorMap input_map(const void* first, const Operand& operand, int side, int sharers) {
  if (!operand.k_major) return make_tensor_map(first, operand, 2 * mn_block(side), 64 / sharers);
  return make_tensor_map(first, operand, kLineBytes, operand.rows_loaded(side, sharers) / sharers);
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
std::vector<GridLaunch> plan_launches(const WgmmaJob& job, const Schedule& schedule) {
  const auto across = static_cast<unsigned>(job.tiling.cluster_across);
  const auto cluster = static_cast<unsigned>(job.tiling.cluster_blocks());
  const unsigned workers = std::min(flat_grid(schedule.pieces()), job.sms / cluster);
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
  using Matrices = typename Config::Matrices;
  const Problem& problem = job.problem;
  const Tiling& tiling = job.tiling;
  const Schedule schedule(problem, tiling);
  const std::vector<GridLaunch> launches = plan_launches<Config>(job, schedule);
  const bool partial = job.partial_sums != nullptr;
  const Index size = partial ? Index{sizeof(typename Config::Sum)} : problem.output_size();
  const Operand c{problem.m, problem.n, problem.batch * tiling.splits,
                  true,      size,      problem.n * size};
  const int stage_lines = job.a.rows_loaded(Config::kRows, tiling.cluster_across) +
                          job.b.rows_loaded(Config::kColumns, tiling.cluster_down);

  return [=](const Operands& operands, void* stream) {
    const bool stores_by_tma = !c.needs_repacking();
    void* target = partial ? job.partial_sums : operands.c;
    for (const auto& [grid, shape] : launches) {
      const WgmmaParameters<Matrices> parameters{
          input_map(operands.a, job.a, Config::kRows, static_cast<int>(grid.sharers_of_a)),
          input_map(operands.b, job.b, Config::kColumns, job.tiling.cluster_down),
          stores_by_tma ? make_tensor_map(target, c, Config::kChunkBytes, kWarpRows)
                        : CUtensorMap{},
          job.problem,
          Matrices::of(job.problem, operands),
          schedule,
          grid,
          static_cast<unsigned>(stage_lines * kLineBytes),
          static_cast<unsigned>(job.tiling.cluster_down),
          static_cast<unsigned>(job.tiling.cluster_across),
          job.a.k_major,
          job.b.k_major,
          stores_by_tma,
          static_cast<typename Config::Sum*>(job.partial_sums),
          job.tail.meeting(),
          eviction(job.problem.n > Config::kColumns * job.tiling.cluster_across),
          eviction(job.problem.m > Config::kRows * job.tiling.cluster_down),
          eviction(partial),
          job.scales};
      launch(wgmma_kernel<Config>, shape, stream, parameters);
    }
  };
}

/// Compiles the kernel for each of the dtype's tiles, and picks the job's.
template <class Math, Dtype kDtype, std::size_t kIndex = 0>
Launch launch_for_math(const WgmmaJob& job) {
  if constexpr (kIndex == kWgmmaTiles.size()) {
    throw std::logic_error("wgmma has no tile " + job.tiling.name());
  } else {
    constexpr WgmmaTile kTile = kWgmmaTiles[kIndex];
    if constexpr (kTile.serves(kDtype)) {
      if (job.tiling.rows == kTile.rows && job.tiling.columns == kTile.columns) {
        return launch_for_config<WgmmaConfig<Math, kTile.rows, kTile.columns>>(job);
      }
    }
    return launch_for_math<Math, kDtype, kIndex + 1>(job);
  }
}

}  // namespace gemmflops::gpu
