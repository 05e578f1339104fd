// One operand's tile in shared memory: 128 bytes of k by `kSide` rows, in the orientation that it
// has in global memory. It is loaded with cp.async or, without `kAsync`, through registers.
#pragma once

#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/tiling/scheduler.hpp"

namespace gemmflops::gpu {

template <int kElementBytes, int kSide, bool kKMajor, int kThreads, bool kAsync = true>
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
    const char* source = next_;
#pragma unroll
    for (int line = 0; line < kLines; line += kLinesAtOnce, source += kLinesAtOnce * pitch_) {
      const bool exists = chunks_left > 0 && line < lines_left;
      if constexpr (kAsync) {
        ptx::cp_async(tile + own_offset(line), source, exists);
      } else {
        chunks_[line / kLinesAtOnce] =
            exists ? __ldcg(reinterpret_cast<const uint4*>(source)) : uint4{};
      }
    }
    next_ += kKMajor ? 128 : kDepth * pitch_;
    depth_left_ -= kDepth;
  }

  /// Ends the copies that went through registers.
  __device__ void store(std::uint32_t tile) const {
#pragma unroll
    for (int line = 0; line < kLines; line += kLinesAtOnce)
      ptx::store_shared(tile + own_offset(line), chunks_[line / kLinesAtOnce]);
  }

  /// 16 rows by a quarter of the tile's k, as four matrices of 8 rows × 16 bytes. For A they come
  /// down the rows first, and for B along k first, so that each instruction finds its own side by
  /// side.
  template <bool kOfB>
  __device__ static void read(std::uint32_t (&words)[4], const unsigned char* tile, int row,
                              int quarter) {
    // Unsigned, these divide by masks, and what is constant moves into the instruction's offset.
    const unsigned lane = threadIdx.x % 32;
    const auto down = [&](unsigned matrix) { return row + 8 * (kOfB ? matrix / 2 : matrix % 2); };
    const auto along = [&](unsigned matrix) {
      return 2 * quarter + (kOfB ? matrix % 2 : matrix / 2);
    };
    if constexpr (kElementBytes == 4 && !kKMajor) {
      // ldmatrix can't transpose 32-bit values.
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        words[i] = *reinterpret_cast<const std::uint32_t*>(
            tile + offset_of(lane % 4, 4 * (down(i) % 32) + lane / 4 * 4) + down(i) / 32 * 128 +
            4 * along(i) * kLineBytes);
      }
      return;
    }
    const auto own_down = static_cast<int>(down(lane / 8));
    const auto own_along = static_cast<int>(along(lane / 8));
    const auto line = static_cast<int>(lane % 8);
    const int offset = kKMajor ? offset_of(line, 16 * own_along) + own_down * kLineBytes
                               : offset_of(line, 2 * own_down) + 8 * own_along * kLineBytes;
    ptx::ldmatrix<!kKMajor>(words, ptx::shared_address(tile) + offset);
  }

  /// The same for fp64, which ldmatrix can't move: a lane holds one value of each 8 rows.
  template <bool kOfB>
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
    const int swizzle = kFourLines         ? (line & 3) * 32
                        : kLineBytes == 64 ? (line & 6) * 8
                                           : (line & 7) * 16;
    return line * kLineBytes + (byte ^ swizzle);
  }

 private:
  static constexpr bool kFourLines = kElementBytes == 8 || (kElementBytes == 4 && !kKMajor);
  static constexpr int kPerChunk = 16 / kElementBytes;
  static constexpr int kLines = kKMajor ? kSide : kDepth;
  static constexpr int kLineBytes = kBytes / kLines;
  static constexpr int kLinesAtOnce = kThreads / (kLineBytes / 16);
  static_assert(kLinesAtOnce > 0 && kLines % kLinesAtOnce == 0);
  static_assert(kLineBytes >= 128 || (kLineBytes == 64 && kElementBytes == 2));

  __device__ static int own_line() { return static_cast<int>(threadIdx.x / (kLineBytes / 16)); }
  __device__ static int own_chunk() { return static_cast<int>(threadIdx.x % (kLineBytes / 16)); }
  __device__ static int own_offset(int line) {
    // Whole periods of the swizzle become constants, and take no registers.
    constexpr int kPeriod = kFourLines ? 4 : 8;
    return offset_of(own_line() + line % kPeriod, own_chunk() * 16) +
           line / kPeriod * kPeriod * kLineBytes;
  }

  Index pitch_;
  const char* next_;
  int rows_left_;
  int depth_left_;
  uint4 chunks_[kAsync ? 1 : kLines / kLinesAtOnce] = {};
};

}  // namespace gemmflops::gpu
