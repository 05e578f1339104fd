// The TMA epilogue: one warp's 16 rows of a finished tile, on their way to C. The tensor cores
// would idle while all SMs write at once, so only what two small buffers take goes out at the
// tile's end. The rest waits in registers, and goes out chunk by chunk while the next tile is
// multiplied.
#pragma once

#include "device/scalars.hpp"
#include "kernels/cuda/common/stream_k.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/wgmma/config.cuh"

namespace gemmflops::gpu {

template <class Config>
class TileWriter {
 public:
  using Sum = typename Config::Sum;
  using Output = typename Config::Output;
  using Parameters = WgmmaParameters<Config>;
  using Sums = typename Config::Sums;

  __device__ TileWriter(const Parameters& parameters, unsigned char* staging)
      : parameters_(parameters), staging_(staging) {}

  /// `corner` is that of the warp's rows. `fixup_slot` is for fix_up, and negative before
  /// stream-K's tiles.
  __device__ void accept(Sums& sums, ptx::BoxCorner corner, unsigned split, int fixup_slot) {
    flush();
    corner_ = corner;
    if (corner.line >= problem().m) return;
    if constexpr (Config::kHasStreamK) {
      if (fixup_slot >= 0 && !fix_up(sums.values, parameters_.fixup, fixup_slot, split)) return;
    }
    const Place place(epilogue().desc, corner.matrix, corner.line + lane() / 4,
                      corner.along + lane() % 4 * 2);
    Config::finish(sums, place, parameters_.scales, epilogue().desc);
    if (epilogue().desc.batch > problem().batch) return write_partial_sums(sums, split);
    epilogue().apply(sums, place);

    constexpr int kSentNow = Config::kChunks - Config::kHeldChunks;
#pragma unroll
    for (int chunk = 0; chunk < Config::kChunks; ++chunk) {
      if (chunk < kSentNow) {
        Chunk words;
        pack<Output>(words, sums, chunk);
        send<Output>(words);
      } else {
        pack<Output>(held_[chunk - kSentNow], sums, chunk);
      }
    }
    waiting_ = Config::kHeldChunks;
  }

  __device__ void send_one() {
    if (Config::kHeldChunks == 0 || waiting_ == 0) return;
    send<Output>(held_[0]);
    --waiting_;
    // The queue moves up, as a run-time index would put it in local memory.
#pragma unroll
    for (int i = Config::kChunkWords; i < Config::kHeldChunks * Config::kChunkWords; ++i) {
      held_[i / Config::kChunkWords - 1][i % Config::kChunkWords] =
          held_[i / Config::kChunkWords][i % Config::kChunkWords];
    }
  }

  /// Shared memory must outlast the stores that read it.
  __device__ void finish() {
    flush();
    if (lane() == 0) ptx::tma_store_wait_read<0>();
  }

 private:
  using Chunk = std::uint32_t[Config::kChunkWords];
  static constexpr int kBufferBytes = kWarpRows * Config::kChunkBytes;
  template <class Element>
  static constexpr int kChunkColumns = Config::kChunkBytes / sizeof(Element);

  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }
  [[nodiscard]] __device__ const Problem& problem() const { return parameters_.problem; }
  [[nodiscard]] __device__ const auto& epilogue() const { return parameters_.epilogue; }

  __device__ void write_partial_sums(const Sums& sums, unsigned split) {
    corner_.matrix += static_cast<int>(split * problem().batch);
#pragma unroll
    for (int chunk = 0; chunk < Config::kSums / Config::kChunkWords; ++chunk) {
      Chunk words;
      pack<Sum>(words, sums, chunk);
      send<Sum>(words);
    }
  }

  template <class Element>
  __device__ static void pack(Chunk& words, const Sums& sums, int chunk) {
#pragma unroll
    for (int i = 0; i < Config::kChunkWords; ++i) {
      const int word = chunk * Config::kChunkWords + i;
      const Sum* pair = &sums.values[word % 2][sizeof(Element) == 2 ? word / 2 * 2 : 0];
      if constexpr (sizeof(Element) == 4) {
        words[i] = copy_bits<std::uint32_t>(sums.values[word / 2 % 2][word / 4 * 2 + word % 2]);
      } else if constexpr (std::is_same_v<Element, __half>) {
        words[i] = copy_bits<std::uint32_t>(__floats2half2_rn(pair[0], pair[1]));
      } else {
        words[i] = copy_bits<std::uint32_t>(__floats2bfloat162_rn(pair[0], pair[1]));
      }
    }
  }

  /// TMA's swizzle, for lines of 128 or of 64 bytes.
  __device__ static int swizzled(int row, int byte) {
    const int offset = row * Config::kChunkBytes + byte;
    return offset ^ (offset / 128 % (Config::kChunkBytes / 16) * 16);
  }

  template <class Element>
  __device__ void send(const Chunk& words) {
    if (corner_.along >= problem().n) return;
    buffer_ ^= kBufferBytes;
    unsigned char* buffer = staging_ + buffer_;
    if (lane() == 0) ptx::tma_store_wait_read<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Config::kChunkWords; i += 4) {
      if constexpr (sizeof(Element) == 2) {
        ptx::stmatrix(ptx::shared_address(buffer) + swizzled(lane() % 16, 8 * i + lane() / 16 * 16),
                      words[i], words[i + 1], words[i + 2], words[i + 3]);
      } else {
        unsigned char* upper = buffer + swizzled(lane() / 4, 8 * i + lane() % 4 * 8);
        *reinterpret_cast<uint2*>(upper) = {words[i], words[i + 1]};
        *reinterpret_cast<uint2*>(upper + 8 * Config::kChunkBytes) = {words[i + 2], words[i + 3]};
      }
    }
    if (parameters_.stores_by_tma) {
      ptx::fence_proxy_async();
      __syncwarp();
      if (lane() == 0) {
        ptx::tma_store(parameters_.c, corner_, ptx::shared_address(buffer), parameters_.c_eviction);
        ptx::tma_store_commit();
      }
    } else {
      __syncwarp();
      store_elementwise(buffer, static_cast<Element*>(epilogue().c));
    }
    corner_.along += kChunkColumns<Element>;
  }

  /// For rows of C that are not a multiple of 16 bytes, which TMA refuses.
  template <class Element>
  __device__ void store_elementwise(const unsigned char* buffer, Element* matrices) const {
    constexpr int kColumns = kChunkColumns<Element>;
    if (kColumns < 32 && lane() >= kColumns) return;
    const int rows = static_cast<int>(min(Index{kWarpRows}, problem().m - corner_.line));
    const int left = static_cast<int>(problem().n - corner_.along) - lane();
    Element* place =
        matrices + problem().c_index(corner_.matrix, corner_.line, corner_.along) + lane();
#pragma unroll 4
    for (int row = 0; row < kWarpRows; ++row, place += problem().n) {
#pragma unroll
      for (int column = 0; column < kColumns; column += 32) {
        const Element value = *reinterpret_cast<const Element*>(
            buffer + swizzled(row, (column + lane()) * static_cast<int>(sizeof(Element))));
        if (row < rows && column < left) place[column] = value;
      }
    }
  }

  __device__ void flush() {
#pragma unroll 1
    while (Config::kHeldChunks > 0 && waiting_ > 0) send_one();
    // This shows the compiler that their registers are free.
#pragma unroll
    for (Chunk& chunk : held_) {
#pragma unroll
      for (std::uint32_t& word : chunk) word = 0;
    }
  }

  const Parameters& parameters_;
  unsigned char* staging_;
  int buffer_ = 0;
  ptx::BoxCorner corner_{};
  int waiting_ = 0;
  Chunk held_[std::max(Config::kHeldChunks, 1)] = {};
};

}  // namespace gemmflops::gpu
