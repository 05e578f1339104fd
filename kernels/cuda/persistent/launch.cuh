#pragma once

#include <tuple>
#include <vector>

#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/persistent/job.hpp"
#include "kernels/cuda/persistent/kernel.cuh"
#include "kernels/cuda/persistent/tensor_map.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::gpu {

/// Where a transposer makes all tiles MN-major, consumers read them along a line and need no
/// swizzle.
template <class Config>
CUtensorMap input_map(const void* first, const MatrixDesc& operand, const LoadPlan& plan,
                      int sharers) {
  const auto size = static_cast<int>(operand.element_bytes());
  if (!operand.k_major)
    return make_tensor_map(first, operand, size * plan.box_rows, kLineBytes / size / sharers,
                           !Config::kTransposes);
  return make_tensor_map(first, operand, kLineBytes, plan.box_rows / sharers);
}

inline CUtensorMap edge_map(const void* first, const MatrixDesc& operand, const LoadPlan& plan) {
  return make_tensor_map(first, operand, kLineBytes,
                         static_cast<int>((operand.side - 1) % plan.tile_side) + 1);
}

template <class Config>
CUtensorMap output_map(const Output& output, const Tiling& tiling) {
  return tiling.is_swapped
             ? make_tensor_map(output.c, output.desc, kLineBytes, chunk_lines(Config::kRows))
             : make_tensor_map(output.c, output.desc, Config::kChunkBytes, kWarpRows);
}

/// Blocks that share lines of A and B find them in L2 only while they keep in step along k. With
/// experts, many tiles have few rows and would run ahead, so they are held to a whole tile's pace.
/// Over a short k they can't get far enough to matter.
inline unsigned idle_step_cycles(const Problem& problem, const Tiling& tiling) {
  constexpr Index kLeastSteps = 24;
  if (problem.experts == 1 || tiling.steps(problem) < kLeastSteps) return 0;
  // The tensor cores take a cycle for 32 of the tile's elements, and a little more.
  return static_cast<unsigned>(tiling.rows * tiling.columns / 32 * 102 / 100);
}

struct GridLaunch {
  PersistentGrid grid;
  LaunchShape shape;
};

/// One launch, or two where not all the clusters of four fit: see PersistentGrid.
template <class Config>
std::vector<GridLaunch> plan_launches(const Tiling& tiling, const TileScheduler& scheduler,
                                      int sms) {
  const auto blocks_each = static_cast<unsigned>(tiling.multicast_blocks());
  const unsigned pieces = flat_grid(scheduler.pieces());
  const unsigned workers =
      tiling.sums_in_cluster ? pieces : std::min(pieces, sms * tiling.blocks_per_sm / blocks_each);
  const auto shape_of = [&](unsigned count, int cluster_blocks) {
    return LaunchShape{flat_grid(Index{count} * blocks_each), Config::kThreads,
                       static_cast<unsigned>(SharedLayout(tiling).bytes()), true,
                       static_cast<unsigned>(cluster_blocks)};
  };
  const LaunchShape whole = shape_of(workers, tiling.cluster_blocks());
  load_kernel(persistent_kernel<Config>, SharedLayout::kMostBytes);
  const unsigned fit = blocks_each < 4 || tiling.sums_in_cluster
                           ? workers
                           : resident_clusters(persistent_kernel<Config>, whole);
  const PersistentGrid grid{0, workers, static_cast<unsigned>(tiling.cluster_across),
                            static_cast<unsigned>(tiling.cluster_down)};
  if (fit >= workers) return {{grid, whole}};
  return {{grid, shape_of(fit, 4)}, {grid.in_pairs(4 * fit), shape_of(workers - fit, 2)}};
}

template <class Config>
Launch persistent_launch(const PersistentJob& job, Device& device) {
  const Problem problem = job.problem;
  const Tiling tiling = job.tiling;
  const MatrixDesc a = job.inputs.a;
  const MatrixDesc b = job.inputs.b;
  const Problem product = as_multiplied(problem, tiling);
  const TileScheduler scheduler(product, tiling);
  const SplitK split_k(problem, tiling, device);
  const FixupScratch stream_k(problem, tiling, device);
  const std::vector<GridLaunch> grids =
      plan_launches<Config>(tiling, scheduler, device.info().processors);
  // About as long as a warpgroup's epilogue takes. The one that waits holds these stages, so the
  // pipeline must have more.
  const int stagger_steps =
      tiling.sums_in_cluster ? 0 : std::clamp(tiling.columns / 32 - Config::kConsumers + 1, 0, 3);
  const bool prefers_plain =
      prefers_plain_stores(product, tiling, real(scheduler.pieces()) / grids[0].grid.workers);
  std::vector<std::tuple<PersistentPlan, LaunchShape, Buffer>> launches;
  for (const auto& [grid, shape] : grids) {
    PersistentPlan plan = plan_of(product, tiling, job.inputs, grid);
    const Buffer table = problem.experts > 1 ? nullptr : upload_table(plan, shape.blocks, device);
    plan.table = reinterpret_cast<const TableLine*>(table.get());
    launches.emplace_back(plan, shape, table);
  }
  Buffer counters;
  if (std::get<PersistentPlan>(launches[0]).has_queue()) {
    counters = device.allocate(sizeof(TileQueue::Counters));
    device.set_bytes(counters.get(), sizeof(TileQueue::Counters), 0);
  }
  const Divisor drawers(grids[0].shape.blocks / tiling.multicast_blocks());

  return [=, condition = job.condition](const Operands& operands, void* stream) {
    const Output last = Output::of(problem, operands);
    const Output whole = split_k.first_output(last);
    const bool has_vectors = Config::kStagesVectors && !tiling.sums_in_cluster &&
                             (whole.bias != nullptr || whole.a_scales != nullptr);
    const Output output = has_vectors ? whole.after_vectors() : whole;
    const bool c_is_aligned =
        (!Config::kTurns || tiling.is_swapped) && output.desc.pitch_bytes() % 16 == 0;
    const bool stores_plainly =
        prefers_plain && c_is_aligned && output.desc.depth * output.desc.element_bytes() % 16 == 0;
    const typename Config::Epilogue vectors(whole);
    const void* const first_a = tiling.is_swapped ? operands.b : operands.a;
    const void* const first_b = tiling.is_swapped ? operands.a : operands.b;
    for (const auto& [plan, shape, table] : launches) {
      const TensorMaps maps{
          {input_map<Config>(first_a, a, plan.loads[0], static_cast<int>(plan.grid.sharers_of_a)),
           input_map<Config>(first_b, b, plan.loads[1], static_cast<int>(plan.grid.sharers_of_b)),
           edge_map(first_a, a, plan.loads[0]), edge_map(first_b, b, plan.loads[1])},
          c_is_aligned ? output_map<Config>(output, tiling) : CUtensorMap{}};
      const PersistentParameters<Config> parameters{
          .plan = plan,
          .expert_offsets = expert_offsets(problem, operands),
          .c_is_aligned = c_is_aligned,
          .has_vectors = has_vectors,
          .is_swapped = tiling.is_swapped,
          .stores_plainly = stores_plainly,
          .only_stores = stores_plainly && vectors.is_plain && !tiling.sums_in_cluster,
          .stagger_steps = stagger_steps,
          .idle_step_cycles = idle_step_cycles(problem, tiling),
          .c_eviction = eviction(output.c != last.c),
          .epilogue = typename Config::Epilogue(output),
          .fixup = stream_k.fixup(),
          .block_scales = BlockScales::of(problem, operands),
          .vectors = vectors,
          .condition = condition,
          .k = static_cast<int>(problem.k),
          .queue = {reinterpret_cast<TileQueue::Counters*>(counters.get()), drawers}};
      launch(persistent_kernel<Config>, shape, stream, parameters, maps);
    }
    split_k.reduce(last, stream);
  };
}

}  // namespace gemmflops::gpu
