// One warp's 16 rows of a finished tile, on their way to C through TMA stores. The tensor cores
// would idle while all SMs write at once, so only what two small buffers take goes out at the
// tile's end. As much of the rest as can waits in registers, and goes out chunk by chunk while the
// next tile is multiplied.
//
// A block with few tiles, or very short ones, spends more on all that code than it gains. It takes
// a short path of plain stores: see `prefers_plain_stores`.
#pragma once

#include "kernels/cuda/persistent/chunk.cuh"
#include "kernels/cuda/ptx/indices.cuh"
#include "kernels/cuda/ptx/shared.cuh"
#include "kernels/cuda/ptx/tma.cuh"

namespace gemmflops::gpu {

template <class Config>
class TileWriter {
 public:
  __device__ TileWriter(const PersistentParameters<Config>& parameters, const CUtensorMap& map,
                        unsigned char* shared, int warp)
      : parameters_(parameters), map_(map), staging_(shared + warp * 2 * kBufferBytes) {}

  /// `part` is the warp's. Nothing may be held. Holding pays only if `more_follow`.
  template <class Sums>
  __device__ void accept(const Sums& sums, const Place& part, bool more_follow) {
    move_to(part);
    with_element_size(parameters_,
                      [&](auto size) { send_or_hold<decltype(size)::value>(sums, more_follow); });
  }

  /// For all of a block's tiles, or none. C's rows must be whole 16 bytes. `after_chunk` is told
  /// whether that was the last.
  template <class Sums, class AfterChunk>
  __device__ void write_plainly(const Sums& sums, const Place& part,
                                const AfterChunk& after_chunk) {
    const int lane = ptx::lane_index();
    move_to(part);
    __syncwarp();
    with_element_size(parameters_, [&](auto size) {
      constexpr int kSize = decltype(size)::value;
#pragma unroll
      for (int chunk = 0; chunk < kColumns * kSize / Config::kChunkBytes; ++chunk) {
        const int bytes = columns_ * kSize - chunk * Config::kChunkBytes;
        if (bytes <= 0) break;
        unsigned char* buffer = staging_ + chunk % kBuffers * kBufferBytes;
        Chunk words;
        pack_chunk<kSize>(parameters_, words, sums, chunk);
        fill<kSize>(buffer, words, lane);
        __syncwarp();
        store_plainly<uint4, kSize>(buffer, corner_of<kSize>(chunk), bytes, lane);
        after_chunk(bytes <= Config::kChunkBytes);
      }
    });
  }

  __device__ static constexpr bool may_hold(int columns) {
    return Config::kHeldChunks > 0 && columns * kOwnSize > kBuffers * Config::kChunkBytes;
  }

  /// Without `kAnyChunk`, one that TMA can't store is left for `flush`.
  template <bool kAnyChunk>
  __device__ void send_one() {
    if (next_held_ >= (kAnyChunk ? end_held_ : min(end_held_, boxes_))) return;
    const int chunk = next_held_++;
    if (!kAnyChunk || chunk < boxes_) {
      send_box<kOwnSize>(held_[0], chunk);
    } else {
      send_plainly<kOwnSize>(held_[0], chunk);
    }
    // The queue moves up, as a run-time index would put it in local memory.
#pragma unroll
    for (int i = Config::kChunkWords; i < Config::kHeldChunks * Config::kChunkWords; ++i) {
      held_[i / Config::kChunkWords - 1][i % Config::kChunkWords] =
          held_[i / Config::kChunkWords][i % Config::kChunkWords];
    }
  }

  __device__ void flush() {
#pragma unroll 1
    while (Config::kHeldChunks > 0 && next_held_ < end_held_) send_one<true>();
    // This shows the compiler that their registers are free.
#pragma unroll
    for (Chunk& chunk : held_) {
#pragma unroll
      for (std::uint32_t& word : chunk) word = 0;
    }
  }

  /// Shared memory must outlast the stores that read it.
  __device__ void finish() {
    flush();
    ptx::tma_store_wait_read<0>();
  }

 private:
  using Chunk = std::uint32_t[Config::kChunkWords];
  static constexpr int kBufferBytes = kWarpRows * Config::kChunkBytes;
  static constexpr int kOwnSize = sizeof(typename Config::Output);
  static constexpr int kBuffers = 2;
  static constexpr int kColumns = 4 * Config::Sums::Across::kCount;

  __device__ void move_to(const Place& part) {
    corner_ = {static_cast<int>(part.column), static_cast<int>(part.row),
               static_cast<int>(parameters_.epilogue.stored_matrix(part))};
    rows_ = part.rows;
    columns_ = part.columns;
  }

  template <int kSize, class Sums>
  __device__ void send_or_hold(const Sums& sums, bool holds) {
    constexpr int kChunkColumns = Config::kChunkBytes / kSize;
    constexpr int kEndHeld = kBuffers + (kSize == kOwnSize ? Config::kHeldChunks : 0);
    const int chunks = ceil_div(columns_, kChunkColumns);
    constexpr int kChunks = kColumns / kChunkColumns;
    // TMA refuses rows that don't start on 16 bytes. It also writes a whole box, which only C's
    // edges cut short, and in steps of 16 bytes: not the next tile, nor the next expert's rows.
    const bool at_edge =
        corner_.along + columns_ == parameters_.epilogue.desc.depth && columns_ * kSize % 16 == 0;
    const bool whole_rows = rows_ >= kWarpRows || parameters_.expert_offsets == nullptr;
    boxes_ = !parameters_.c_is_aligned || !whole_rows ? 0
             : at_edge                                ? chunks
                                                      : columns_ / kChunkColumns;
    next_held_ = kBuffers;
    end_held_ = holds ? min(kEndHeld, chunks) : 0;
    Chunk words;
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      // NOLINTNEXTLINE(misc-redundant-expression): never true where nothing can be held.
      if (chunk >= kBuffers && chunk < kEndHeld && holds) continue;
      if (chunk >= boxes_) break;
      pack_chunk<kSize>(parameters_, words, sums, chunk);
      send_box<kSize>(words, chunk);
    }
#pragma unroll 1
    for (int chunk = boxes_; chunk < chunks; ++chunk) {
      // NOLINTNEXTLINE(misc-redundant-expression): never true where nothing can be held.
      if (chunk >= kBuffers && chunk < kEndHeld && holds) continue;
      switch_on<0, kChunks>(chunk, [&](auto number) {
        pack_chunk<kSize>(parameters_, words, sums, decltype(number)::value);
      });
      send_plainly<kSize>(words, chunk);
    }
    if (!holds) return;
#pragma unroll
    for (int chunk = kBuffers; chunk < kEndHeld; ++chunk)
      pack_chunk<kSize>(parameters_, held_[chunk - kBuffers], sums, chunk);
  }

  /// TMA's swizzle, for lines of 128 or of 64 bytes.
  __device__ static int swizzled(int row, int byte) {
    const int offset = row * Config::kChunkBytes + byte;
    return offset ^ (offset / 128 % (Config::kChunkBytes / 16) * 16);
  }

  template <int kSize>
  __device__ const unsigned char* stage(const Chunk& words) {
    buffer_ ^= kBufferBytes;
    unsigned char* buffer = staging_ + buffer_;
    ptx::tma_store_wait_read<1>();
    __syncwarp();
    fill<kSize>(buffer, words, static_cast<int>(threadIdx.x % 32));
    return buffer;
  }

  template <int kSize>
  __device__ static void fill(unsigned char* buffer, const Chunk& words, int lane) {
#pragma unroll
    for (int i = 0; i < Config::kChunkWords; i += 4) {
      if constexpr (kSize == 2) {
        ptx::stmatrix(ptx::shared_address(buffer) + swizzled(lane % 16, 8 * i + lane / 16 * 16),
                      words[i], words[i + 1], words[i + 2], words[i + 3]);
      } else if constexpr (kSize == 8) {
        *reinterpret_cast<uint4*>(
            buffer + swizzled(lane / 4 + i / 4 % 2 * 8, i / 8 * 64 + lane % 4 * 16)) = {
            words[i], words[i + 1], words[i + 2], words[i + 3]};
      } else {
        unsigned char* upper = buffer + swizzled(lane / 4, 8 * i + lane % 4 * 8);
        *reinterpret_cast<uint2*>(upper) = {words[i], words[i + 1]};
        *reinterpret_cast<uint2*>(upper + 8 * Config::kChunkBytes) = {words[i + 2], words[i + 3]};
      }
    }
  }

  template <int kSize>
  [[nodiscard]] __device__ ptx::BoxCorner corner_of(int chunk) const {
    return {corner_.along + chunk * (Config::kChunkBytes / kSize), corner_.line, corner_.matrix};
  }

  template <int kSize>
  __device__ void send_box(const Chunk& words, int chunk) {
    const std::uint32_t buffer = ptx::shared_address(stage<kSize>(words));
    ptx::fence_proxy_async();
    __syncwarp();
    if (ptx::elect_one())
      ptx::tma_store(map_, corner_of<kSize>(chunk), buffer, parameters_.c_eviction);
    ptx::tma_store_commit();
  }

  template <int kSize>
  __device__ void send_plainly(const Chunk& words, int chunk) {
    const unsigned char* buffer = stage<kSize>(words);
    __syncwarp();
    const int bytes = columns_ * kSize - chunk * Config::kChunkBytes;
    if (parameters_.c_is_aligned && bytes % 16 == 0) {
      store_plainly<uint4, kSize>(buffer, corner_of<kSize>(chunk), bytes, ptx::lane_index());
    } else {
      store_plainly<std::conditional_t<kSize == 2, std::uint16_t, std::uint32_t>, kSize>(
          buffer, corner_of<kSize>(chunk), bytes, ptx::lane_index());
    }
    // An empty group, so that the wait in `stage` counts buffers.
    ptx::tma_store_commit();
    __syncwarp();
  }

  template <class Word, int kSize>
  __device__ void store_plainly(const unsigned char* buffer, ptx::BoxCorner corner, int bytes,
                                int lane) const {
    constexpr int kWordBytes = sizeof(Word);
    constexpr int kLanesAcross =
        Config::kChunkBytes / kWordBytes < 32 ? Config::kChunkBytes / kWordBytes : 32;
    constexpr int kRowsAtOnce = 32 / kLanesAcross;
    const MatrixDesc& c = parameters_.epilogue.desc;
    const int first_row = lane / kLanesAcross;
    const int first_byte = lane % kLanesAcross * kWordBytes;
    int row = Config::row_in_warp(first_row);
    unsigned char* place =
        static_cast<unsigned char*>(parameters_.epilogue.c) + first_byte +
        ((corner.matrix * c.side + corner.line + row) * c.stride + corner.along) * kSize;
#pragma unroll 4
    for (int down = 0; down < kWarpRows; down += kRowsAtOnce) {
#pragma unroll
      for (int byte = 0; byte < Config::kChunkBytes; byte += kLanesAcross * kWordBytes) {
        const Word word =
            *reinterpret_cast<const Word*>(buffer + swizzled(first_row + down, first_byte + byte));
        if (row < rows_ && first_byte + byte < bytes) *reinterpret_cast<Word*>(place + byte) = word;
      }
      const int further = Config::row_in_warp(down + kRowsAtOnce) - Config::row_in_warp(down);
      row += further;
      place += further * kSize * c.stride;
    }
  }

  const PersistentParameters<Config>& parameters_;
  const CUtensorMap& map_;
  unsigned char* staging_;
  int buffer_ = 0;
  ptx::BoxCorner corner_{};
  int rows_ = 0;
  int columns_ = 0;
  /// The first chunks, which TMA can store.
  int boxes_ = 0;
  int next_held_ = 0;
  int end_held_ = 0;
  Chunk held_[std::max(Config::kHeldChunks, 1)] = {};
};

}  // namespace gemmflops::gpu
