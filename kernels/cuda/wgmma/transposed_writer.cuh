// A warpgroup's 64 rows of a tile of Cᵀ, on their way to C. One warp has only 16 of C's columns,
// and memory takes such short runs at half its speed. So the four turn each chunk into the same
// buffer, from which each sends whole lines.
//
// Layout: the warpgroup's part of the staging is two buffers. A buffer has a panel for each 128
// bytes of the 64 columns, and a panel a swizzled line for each row of C.
#pragma once

#include "kernels/cuda/persistent/chunk.cuh"
#include "kernels/cuda/ptx/indices.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/wgmma/warpgroup.cuh"

namespace gemmflops::gpu {

/// For C's elements of `kSize` bytes. Its rows must be whole 16 bytes.
template <class Config, int kSize>
class TransposedWriter {
 public:
  /// `slab` is of Cᵀ, from the warpgroup's first row on. The whole warpgroup makes the same calls.
  __device__ TransposedWriter(const PersistentParameters<Config>& parameters, unsigned char* shared,
                              const Place& slab, int warp)
      : parameters_(parameters),
        group_(Warpgroup::of(warp)),
        warp_(warp % Warpgroup::kWarps),
        staging_(shared + group_.number * 2 * kBufferBytes),
        part_(slab.transposed()) {}

  /// For all of a block's tiles, or none. `after_chunk` is told whether that was the last.
  template <class AfterChunk>
  __device__ __forceinline__ void write_plainly(const typename Config::Sums& sums,
                                                const AfterChunk& after_chunk) const {
    // Another warp may still be reading the tile before.
    group_.sync();
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (chunk * kChunkRows >= part_.rows) break;
      fill(sums, chunk);
      group_.sync();
      store_plainly(own_lines(chunk), place_of_lines(chunk));
      after_chunk((chunk + 1) * kChunkRows >= part_.rows);
    }
  }

  /// Through TMA, whose box ends where the tile does, or at C's edge.
  __device__ __forceinline__ void send(const typename Config::Sums& sums,
                                       const CUtensorMap& map) const {
    ptx::tma_store_wait_read<0>();
    group_.sync();
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      if (chunk * kChunkRows >= part_.rows) break;
      if (chunk >= 2) {
        ptx::tma_store_wait_read<1>();
        group_.sync();
      }
      fill(sums, chunk);
      ptx::fence_proxy_async();
      group_.sync();
      const Place place = place_of_lines(chunk);
      if (place.rows > 0 && ptx::elect_one()) {
        ptx::tma_store(map,
                       {static_cast<int>(place.column), static_cast<int>(place.row),
                        static_cast<int>(parameters_.epilogue.stored_matrix(place))},
                       ptx::shared_address(own_lines(chunk)), parameters_.c_eviction);
      }
      ptx::tma_store_commit();
    }
  }

 private:
  static constexpr int kChunkRows = Config::kChunkBytes / kSize;
  static constexpr int kChunks = Config::kMostColumns / kChunkRows;
  static constexpr int kLinesEach = chunk_lines(Config::kRows);
  static constexpr int kBufferBytes = Warpgroup::kWarps * kLinesEach * kLineBytes;

  [[nodiscard]] __device__ unsigned char* buffer_of(int chunk) const {
    return staging_ + chunk % 2 * kBufferBytes;
  }

  /// Those that this warp sends, and where in C they go.
  [[nodiscard]] __device__ const unsigned char* own_lines(int chunk) const {
    return buffer_of(chunk) + warp_ * kLinesEach * kLineBytes;
  }
  [[nodiscard]] __device__ Place place_of_lines(int chunk) const {
    const int line = warp_ * kLinesEach;
    return part_.from(chunk * kChunkRows + line % kChunkRows,
                      line / kChunkRows * kLineBytes / kSize);
  }

  /// Within a buffer.
  __device__ static int offset_of(int row, int column) {
    const int byte = column * kSize;
    return (byte / kLineBytes * kChunkRows + row) * kLineBytes + (byte % kLineBytes ^ row % 8 * 16);
  }

  __device__ void fill(const typename Config::Sums& sums, int chunk) const {
    unsigned char* buffer = buffer_of(chunk);
    const int lane = ptx::lane_index();
    std::uint32_t words[Config::kChunkWords];
    pack_chunk<kSize>(parameters_, words, sums, chunk);
#pragma unroll
    for (int i = 0; i < Config::kChunkWords; i += 4) {
      if constexpr (kSize == 2) {
        const int offset = offset_of(lane / 16 * 8 + lane % 8, warp_ * kWarpRows + (lane & 8));
        ptx::stmatrix<true>(ptx::shared_address(buffer) + offset + 4 * i * kLineBytes, words[i],
                            words[i + 1], words[i + 2], words[i + 3]);
      } else {
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          const auto place = [&](int across) {
            const int column = Config::first_row(warp_, lane) + across;
            return buffer + offset_of(lane % 4 * 2 + j, column) + 2 * i * kLineBytes;
          };
          if constexpr (Config::Sums::Down::kRun == 2) {
            *reinterpret_cast<uint2*>(place(0)) = {words[i + j], words[i + j + 2]};
          } else {
            *reinterpret_cast<std::uint32_t*>(place(0)) = words[i + j];
            *reinterpret_cast<std::uint32_t*>(place(8)) = words[i + j + 2];
          }
        }
      }
    }
  }

  __device__ void store_plainly(const unsigned char* lines, const Place& place) const {
    const int lane = ptx::lane_index();
    const Place own = place.from(lane / 8, lane % 8 * 16 / kSize);
    const auto& epilogue = parameters_.epilogue;
    unsigned char* first = static_cast<unsigned char*>(epilogue.c) + epilogue.index_of(own) * kSize;
#pragma unroll
    for (int down = 0; down < kLinesEach; down += 4) {
      const uint4 word = *reinterpret_cast<const uint4*>(
          lines + offset_of(down + lane / 8, lane % 8 * 16 / kSize));
      if (down < own.rows && own.columns > 0)
        ptx::store_global(first + down * kSize * epilogue.desc.stride, word);
    }
  }

  const PersistentParameters<Config>& parameters_;
  Warpgroup group_;
  /// Within the warpgroup.
  int warp_;
  unsigned char* staging_;
  /// Of C, from the warpgroup's first column on.
  Place part_;
};

}  // namespace gemmflops::gpu
