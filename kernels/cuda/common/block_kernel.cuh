// What the kernels with a block for each piece do alike, before and after their main loops.
#pragma once

#include "kernels/cuda/common/cluster_sum.cuh"
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/split_k.hpp"
#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/tiling/occupancy.hpp"

namespace gemmflops::gpu {

template <class Epilogue>
struct BlockParameters {
  const void* a_data;
  const void* b_data;
  MatrixDesc a;
  MatrixDesc b;
  const std::int32_t* expert_offsets;
  Epilogue epilogue;
  TileScheduler scheduler;
  Fixup fixup;
  unsigned cluster_splits;
  BlockScales block_scales;

  /// Only experts make it wait for the kernel before, which may have written their offsets.
  [[nodiscard]] __device__ Piece own_piece() const {
    if (expert_offsets != nullptr) ptx::griddepcontrol_wait();
    return scheduler.at(blockIdx.x, expert_offsets);
  }

  /// The whole block calls it, with sums that lie `row` and `column` into the tile.
  template <class Config, class Sums>
  __device__ void finish(Sums& sums, const Piece& piece, int row, int column, void* shared) const {
    if constexpr (Config::kSumsInCluster) {
      if (cluster_splits > 1) {
        __syncthreads();
        return sum_in_cluster(epilogue, sums, piece.tile, row, column, shared,
                              {threadIdx.x, Config::kThreads, cluster_splits, 1});
      }
    }
    const Place place = piece.tile.from(row, column);
    if constexpr (Config::kHasStreamK) {
      const int slot =
          (piece.stream_k_tile * Config::kThreads + static_cast<int>(threadIdx.x)) / 32;
      if (piece.stream_k_tile >= 0 && !fix_up(sums, place, fixup, slot)) return;
    }
    epilogue.write(sums, place);
  }
};

/// Under PDL, blocks take the places that come free first. So a launch that leaves room would
/// crowd on some SMs, and last up to half as long again. This much shared memory leaves none.
inline int shared_bytes_to_spread(const Tiling& tiling, Index blocks, const DeviceInfo& gpu) {
  const int each = blocks_on_an_sm(tiling, real(blocks), gpu);
  if (!has_pdl(gpu) || each == tiling.blocks_per_sm) return 0;
  return shared_bytes_per_sm(gpu.compute_capability) / (each + 1);
}

/// `a` and `b` describe the inputs as the launch will be given them. `more` are further arguments
/// of the kernel.
template <class Epilogue, class... More>
Launch block_launch(void (*kernel)(BlockParameters<Epilogue>, More...), int threads,
                    int shared_bytes, const Problem& problem, const Tiling& tiling,
                    const MatrixDesc& a, const MatrixDesc& b, Device& device, More... more) {
  const SplitK split_k(problem, tiling, device);
  const FixupScratch stream_k(problem, tiling, device);
  const TileScheduler scheduler(problem, tiling);
  cudaFuncAttributes attributes{};
  CHECK_CUDA(cudaFuncGetAttributes(&attributes, kernel));
  shared_bytes =
      std::max(shared_bytes, shared_bytes_to_spread(tiling, scheduler.pieces(), device.info()) -
                                 static_cast<int>(attributes.sharedSizeBytes));
  // Launches that were prepared earlier may need more.
  load_kernel(kernel,
              static_cast<unsigned>(std::max(shared_bytes, attributes.maxDynamicSharedSizeBytes)));
  const LaunchShape shape{flat_grid(scheduler.pieces()), static_cast<unsigned>(threads),
                          static_cast<unsigned>(shared_bytes), has_pdl(device.info()),
                          static_cast<unsigned>(tiling.sums_in_cluster ? tiling.splits : 0)};
  return [=](const Operands& operands, void* stream) {
    const Output output = Output::of(problem, operands);
    launch(kernel, shape, stream,
           BlockParameters<Epilogue>{
               operands.a, operands.b, a, b, expert_offsets(problem, operands),
               Epilogue(split_k.first_output(output)), scheduler, stream_k.fixup(),
               static_cast<unsigned>(tiling.cluster_splits()), BlockScales::of(problem, operands)},
           more...);
    split_k.reduce(output, stream);
  };
}

}  // namespace gemmflops::gpu
