// One operand's tile in shared memory, for the kernels that load with cp.async: 128 bytes of k by
// `kSide` rows, in the orientation that it has in global memory.
#pragma once

#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

template <int kElementBytes, int kSide, bool kKMajor, int kThreads>
class SharedTile {
 public:
  static constexpr int kDepth = 128 / kElementBytes;
  static constexpr int kBytes = kSide * 128;

  __device__ SharedTile(const void* first, const MatrixDesc& operand, Index matrix, Index first_row,
                        const Piece& piece)
      : pitch_(operand.pitch_bytes()) {
    const Index first_depth = Index{piece.first_step} * kDepth;
    const Index row = first_row + (kKMajor ? own_line() : own_chunk() * kPerChunk);
    const Index depth = first_depth + (kKMajor ? own_chunk() * kPerChunk : own_line());
    next_ = static_cast<const char*>(first) + matrix * operand.matrix_bytes() +
            (kKMajor ? row : depth) * pitch_ + (kKMajor ? depth : row) * kElementBytes;
    rows_left_ = static_cast<int>(operand.side - row);
    depth_left_ =
        static_cast<int>(min(operand.depth, first_depth + Index{piece.steps} * kDepth) - depth);
  }

  /// Starts this thread's copies of the next tile along k. Beyond the piece they give zeros.
  __device__ void copy_next(std::uint32_t tile) {
    const int chunks_left = kKMajor ? depth_left_ : rows_left_;
    const int lines_left = kKMajor ? rows_left_ : depth_left_;
#pragma unroll
    for (int line = 0; line < kLines; line += kLinesAtOnce) {
      ptx::cp_async(tile + offset_of(own_line() + line, own_chunk() * 16), next_ + line * pitch_,
                    chunks_left > 0 && line < lines_left);
    }
    next_ += kKMajor ? 128 : kDepth * pitch_;
    depth_left_ -= kDepth;
  }

  /// 16 rows by a quarter of the tile's k, as four matrices of 8 rows × 16 bytes: rows 0 to 7, rows
  /// 8 to 15, then the same for the second 16 bytes.
  __device__ static void read(std::uint32_t (&words)[4], const unsigned char* tile, int row,
                              int quarter) {
    const auto lane = static_cast<int>(threadIdx.x % 32);
    if constexpr (kElementBytes == 4 && !kKMajor) {
      // ldmatrix can't transpose 32-bit values.
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        words[i] = *reinterpret_cast<const std::uint32_t*>(
            tile + offset_of(8 * quarter + i / 2 * 4 + lane % 4, 4 * (row + i % 2 * 8 + lane / 4)));
      }
      return;
    }
    const int offset =
        kKMajor ? offset_of(row + lane % 16, 32 * quarter + lane / 16 * 16)
                : offset_of(16 * quarter + lane / 16 * 8 + lane % 8, 2 * (row + (lane & 8)));
    ptx::ldmatrix<!kKMajor>(words, ptx::shared_address(tile) + offset);
  }

  /// The same for fp64, which ldmatrix can't move: a lane holds one value of each 8 rows.
  __device__ static void read(double (&values)[2], const unsigned char* tile, int row,
                              int quarter) {
    const auto lane = static_cast<int>(threadIdx.x % 32);
    const int depth = 4 * quarter + lane % 4;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int own_row = row + 8 * half + lane / 4;
      values[half] = *reinterpret_cast<const double*>(
          tile + (kKMajor ? offset_of(own_row, 8 * depth) : offset_of(depth, 8 * own_row)));
    }
  }

  /// Lines that are read together go to different banks: eight of 16 bytes, or four of 32.
  __device__ static int offset_of(int line, int byte) {
    constexpr bool kFourLines = kElementBytes == 8 || (kElementBytes == 4 && !kKMajor);
    return line * kLineBytes + (byte ^ (kFourLines ? (line & 3) * 32 : (line & 7) * 16));
  }

 private:
  static constexpr int kPerChunk = 16 / kElementBytes;
  static constexpr int kLines = kKMajor ? kSide : kDepth;
  static constexpr int kLineBytes = kBytes / kLines;
  static constexpr int kLinesAtOnce = kThreads / (kLineBytes / 16);
  static_assert(kLinesAtOnce > 0 && kLines % kLinesAtOnce == 0);

  __device__ static int own_line() { return static_cast<int>(threadIdx.x / (kLineBytes / 16)); }
  __device__ static int own_chunk() { return static_cast<int>(threadIdx.x % (kLineBytes / 16)); }

  Index pitch_;
  const char* next_;
  int rows_left_;
  int depth_left_;
};

}  // namespace gemmflops::gpu
