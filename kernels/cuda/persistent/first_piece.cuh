// The table of first pieces, on its way to the device and to a block's warps.
#pragma once

#include "device/device.hpp"
#include "device/scalars.hpp"
#include "kernels/cuda/persistent/first_piece.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"

namespace gemmflops::gpu {

inline Buffer tabulate_first_pieces(const PersistentPlan& plan, unsigned blocks, Device& device) {
  const std::vector<FirstPiece> pieces =
      first_pieces(plan, blocks, device.info().gbytes_per_s.value_or(0));
  const std::size_t bytes = pieces.size() * sizeof(FirstPiece);
  Buffer table = device.allocate(static_cast<Index>(bytes));
  device.write_bytes(table.get(), {reinterpret_cast<const std::uint8_t*>(pieces.data()), bytes});
  return table;
}

/// A warp asks for its line as it starts, and does other things until it needs it.
class FirstPieceReader {
 public:
  /// Even warps get the loads of A, and odd ones those of B.
  __device__ explicit FirstPieceReader(const PersistentPlan& plan)
      : has_table_(plan.first_pieces != nullptr),
        word_(has_table_ ? __ldg(plan.first_pieces + 64 * blockIdx.x + threadIdx.x % 64) : 0) {}

  /// Only the device knows the experts' rows, and the kernel before may have written them.
  __device__ void walk_if_needed(TileWalk& walk) const {
    if (has_table_) [[likely]]
      return;
    ptx::griddepcontrol_wait();
    walk.find_piece();
  }

  [[nodiscard]] __device__ FirstPiece get(const TileWalk& walk, int operand) const {
    if (!has_table_) [[unlikely]]
      return {walk.work(), walk.loads(operand), {0, 1, walk.work().steps > 0 ? 1 : 0}};
    struct {
      std::uint32_t of_lane[32];
    } words{};
#pragma unroll
    for (unsigned lane = 0; lane < (sizeof(Work) + sizeof(TileLoads) + sizeof(Prefetch)) / 4;
         ++lane)
      words.of_lane[lane] = __shfl_sync(~0U, word_, static_cast<int>(lane));
    return copy_bits<FirstPiece>(words);
  }

 private:
  bool has_table_;
  std::uint32_t word_;
};

}  // namespace gemmflops::gpu
