// A block that takes a whole SM can't set itself up beside the kernel before, and would spend 1000
// cycles on finding its first piece. That follows from the shape and the tiling alone, so the host
// works it out once, in a table with a line for each block and operand.
#pragma once

#include <vector>

#include "device/device.hpp"
#include "device/scalars.hpp"
#include "kernels/cuda/persistent/walk.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"

namespace gemmflops::gpu {

/// A word for each lane of a warp.
struct alignas(128) FirstPiece {
  Work work;
  TileLoads loads;
};
static_assert(sizeof(FirstPiece) == 32 * sizeof(std::uint32_t));

inline Buffer tabulate_first_pieces(const PersistentPlan& plan, unsigned blocks, Device& device) {
  const std::int32_t* const no_experts = nullptr;
  std::vector<FirstPiece> pieces;
  for (unsigned block = 0; block < blocks; ++block) {
    TileWalk walk(plan, block, no_experts);
    walk.find_piece();
    for (const int operand : {0, 1}) pieces.push_back({walk.work(), walk.loads(operand)});
  }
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
      return {walk.work(), walk.loads(operand)};
    struct {
      std::uint32_t of_lane[32];
    } words{};
#pragma unroll
    for (unsigned lane = 0; lane < (sizeof(Work) + sizeof(TileLoads)) / 4; ++lane)
      words.of_lane[lane] = __shfl_sync(~0U, word_, static_cast<int>(lane));
    return copy_bits<FirstPiece>(words);
  }

 private:
  bool has_table_;
  std::uint32_t word_;
};

}  // namespace gemmflops::gpu
