// The table of pieces, on its way to the device and to a block's warps.
#pragma once

#include "device/device.hpp"
#include "device/scalars.hpp"
#include "kernels/cuda/persistent/table.hpp"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/ptx/global.cuh"

namespace gemmflops::gpu {

inline Buffer upload_table(const PersistentPlan& plan, unsigned blocks, Device& device) {
  const std::vector<TableLine> lines =
      tabulate(plan, blocks, device.info().gbytes_per_s.value_or(0));
  const std::size_t bytes = lines.size() * sizeof(TableLine);
  Buffer table = device.allocate(static_cast<Index>(bytes));
  device.write_bytes(table.get(), {reinterpret_cast<const std::uint8_t*>(lines.data()), bytes});
  return table;
}

__device__ inline const TableLine* own_line(const PersistentPlan& plan, unsigned wave,
                                            unsigned operand) {
  return plan.table + line_index(plan, blockIdx.x, wave, operand);
}

/// Only the words that the caller uses are read.
__device__ inline TableLine read_line(const TableLine* line) {
  struct {
    uint4 parts[sizeof(TableLine) / sizeof(uint4)];
  } words{};
#pragma unroll
  for (unsigned i = 0; i < sizeof(TableLine) / sizeof(uint4); ++i)
    words.parts[i] = __ldg(reinterpret_cast<const uint4*>(line) + i);
  return copy_bits<TableLine>(words);
}

/// Two warps call it, ahead of the loads that these lines would have to queue behind.
__device__ inline void prefetch_later_lines(const PersistentPlan& plan) {
  constexpr unsigned kSectorBytes = 32;
  static_assert(2 * (kFewWaves - 1) * sizeof(TableLine) <= 64 * kSectorBytes);
  const unsigned offset = threadIdx.x % 64 * kSectorBytes;
  if (offset < 2 * (plan.table_waves - 1) * sizeof(TableLine))
    ptx::prefetch_l1(reinterpret_cast<const std::uint8_t*>(own_line(plan, 1, 0)) + offset);
}

/// A warp asks for its first line as it starts, and does other things until it needs it.
class FirstPieceReader {
 public:
  /// Even warps get the loads of A, and odd ones those of B.
  __device__ explicit FirstPieceReader(const PersistentPlan& plan)
      : has_table_(plan.table != nullptr),
        word_(has_table_ ? __ldg(reinterpret_cast<const std::uint32_t*>(own_line(plan, 0, 0)) +
                                 threadIdx.x % 64)
                         : 0) {}

  /// Only the device knows the experts' rows, and the kernel before may have written them.
  __device__ void walk_if_needed(TileWalk& walk) const {
    if (has_table_) [[likely]]
      return;
    ptx::griddepcontrol_wait();
    walk.find_piece();
  }

  [[nodiscard]] __device__ TableLine get(const TileWalk& walk, int operand) const {
    if (!has_table_) [[unlikely]]
      return {walk.work(), walk.loads(operand), {0, 1, walk.work().steps > 0 ? 1 : 0}};
    struct {
      std::uint32_t of_lane[32];
    } words{};
#pragma unroll
    for (unsigned lane = 0; lane < (sizeof(Work) + sizeof(TileLoads) + sizeof(Prefetch)) / 4;
         ++lane)
      words.of_lane[lane] = __shfl_sync(~0U, word_, static_cast<int>(lane));
    return copy_bits<TableLine>(words);
  }

 private:
  bool has_table_;
  std::uint32_t word_;
};

}  // namespace gemmflops::gpu
