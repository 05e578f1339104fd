// What the consumers need between two main loops: the finished tile's bias and scales, and where
// the next one lies. The tensor cores would idle while they asked L2 for the first and worked out
// the second. So two spare warps of the producer put both in shared memory while the tile is
// multiplied.
//
// Protocol: one buffer, with a `full` and an `empty` mbarrier. Every consumer thread empties it for
// each piece but its last, whether or not it had anything to write. In ping-pong it does so for the
// last too, which spares a register.
#pragma once

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/persistent/queue.cuh"
#include "kernels/cuda/ptx/barrier.cuh"
#include "kernels/cuda/ptx/shared.cuh"

namespace gemmflops::gpu {

template <class Config>
class Mailbox {
 public:
  __device__ Mailbox(const PersistentParameters<Config>& parameters, unsigned char* shared)
      : parameters_(parameters), shared_(shared) {}

  /// One thread calls it, before Pipeline::initialise.
  __device__ void initialise() const {
    ptx::mbarrier_init(full(), kMayScale ? 64 : 32);
    ptx::mbarrier_init(empty(), 128 * Config::kConsumers);
  }

  /// One warp calls it.
  __device__ void send_work_and_bias(QueuedWalk<Config> walk, Work work) {
    const Output& source = parameters_.vectors;
    for (; is_awaited(work); phase_ ^= 1) {
      const Place own = work.tile.from(0, lane());
      work = walk.next_work();
      [[maybe_unused]] float values[kColumnsEach] = {};
      if (has_vectors()) {
        Config::Epilogue::with_type(source.bias_scalar, [&](auto type) {
          fetch(values, static_cast<const decltype(type)*>(source.bias),
                own.b_matrix * source.bias_stride + own.column, 1, own.columns);
        });
      }
      ptx::mbarrier_wait(empty(), phase_ ^ 1);
      if (has_vectors()) store_columns(bias(), values);
      if (lane() == 0) *next_work() = work;
      ptx::mbarrier_arrive(full());
    }
  }

  /// Another calls this.
  __device__ void send_scales([[maybe_unused]] QueuedWalk<Config> walk,
                              [[maybe_unused]] Work work) {
    if constexpr (kMayScale) {
      static_assert(Config::kRows == 128);
      const Output& source = parameters_.vectors;
      const ScaleDesc& a = source.a_scale_desc;
      const ScaleDesc& b = source.b_scale_desc;
      for (; is_awaited(work); work = walk.next_work(), phase_ ^= 1) {
        const Place own = work.tile.from(lane(), lane());
        float of_rows[Config::kRows / 32];
        float of_columns[kColumnsEach];
        fetch(of_rows, source.a_scales, Config::Epilogue::scale_index(a, own.matrix, own.row),
              a.side_stride, own.rows);
        fetch(of_columns, source.b_scales,
              Config::Epilogue::scale_index(b, own.b_matrix, own.column), b.side_stride,
              own.columns);
        ptx::mbarrier_wait(empty(), phase_ ^ 1);
#pragma unroll
        for (int i = 0; i < Config::kRows / 32; ++i)
          ptx::store_shared(row_scales() + 4 * (32 * i + lane()),
                            parameters_.vectors.alpha * of_rows[i]);
        store_columns(column_scales(), of_columns);
        ptx::mbarrier_arrive(full());
      }
    }
  }

  [[nodiscard]] __device__ bool has_vectors() const {
    return Config::kStagesVectors && parameters_.has_vectors;
  }

  /// Turns the sums at `own`, which lies `row` into the tile, into alpha·scales·sums + bias.
  __device__ void apply(typename Config::Sums& sums, int row, const Place& own) {
    const Output& source = parameters_.vectors;
    ptx::mbarrier_wait(full(), phase_);
    if (kMayScale && source.a_scales != nullptr) {
      const float of_rows[2] = {ptx::load_shared(row_scales() + 4 * row),
                                ptx::load_shared(row_scales() + 4 * (row + 8))};
      if (source.b_scale_desc.side_stride == 0) {
        const float factor = of_rows[0] * ptx::load_shared(column_scales());
        sums.for_each(own, [&](float& sum, int, int) { sum *= factor; });
      } else {
        for_each(sums, own.columns, column_scales(),
                 [&](float& sum, int i, float scale) { sum *= of_rows[i] * scale; });
      }
    }
    if (source.bias != nullptr) {
      const float alpha = source.a_scales != nullptr ? 1 : parameters_.vectors.alpha;
      for_each(sums, own.columns, bias(),
               [&](float& sum, int, float value) { sum = alpha * sum + value; });
    }
  }

  /// Of the count of pieces taken.
  [[nodiscard]] __device__ int parity() const { return static_cast<int>(phase_); }

  __device__ Work take_work() {
    ptx::mbarrier_wait(full(), phase_);
    // Shuffles show the compiler that it is the same in all lanes, and may go in uniform registers.
    Work next = *next_work();
    Place& its = next.tile;
    [](auto&... words) { ((words = __shfl_sync(~0U, words, 0)), ...); }(
        its.matrix, its.b_matrix, its.split, its.row, its.column, its.rows, its.columns, next.steps,
        next.stream_k_tile, next.more_follow);
    ptx::mbarrier_arrive(empty());
    phase_ ^= 1;
    return next;
  }

 private:
  static constexpr int kColumnsEach = Config::kMostColumns / 32;
  static constexpr bool kMayScale = Config::kStagesScales;
  static_assert(16 + sizeof(Work) <= kMailboxBytes);

  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }

  /// Whether the consumers look into the mailbox after this piece.
  [[nodiscard]] __device__ bool is_awaited(const Work& work) const {
    return work.steps > 0 && (Config::kPingPong || has_vectors() || work.more_follow != 0);
  }

  /// Every 32nd of `count` values, and zeros for the rest.
  template <int kCount, class Element>
  __device__ static void fetch(float (&values)[kCount], const Element* vector, Index first,
                               Index stride, int count) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const bool exists = vector != nullptr && 32 * i < count;
      values[i] =
          static_cast<float>(exists ? vector[first + (stride == 0 ? 0 : 32 * i)] : Element{});
    }
  }

  /// Of each 16 columns, the four that one consumer thread has come to lie together.
  __device__ static void store_columns(std::uint32_t vector, const float (&values)[kColumnsEach]) {
    const int slot = (lane() & 17) + (lane() & 6) * 2 + (lane() & 8) / 4;
#pragma unroll
    for (int i = 0; i < kColumnsEach; ++i)
      ptx::store_shared(vector + 4 * (32 * i + slot), values[i]);
  }

  /// Calls `visit` with each sum, the index of its row, and its column's value in `vector`.
  template <class Visit>
  __device__ static void for_each(typename Config::Sums& sums, int columns, std::uint32_t vector,
                                  const Visit& visit) {
#pragma unroll
    for (int column = 0; column < Config::kMostColumns; column += 16) {
      if (column > 0 && column % 64 == 0 && column >= columns) break;
      const float4 four = ptx::load_shared_four(vector + 4 * column + 16 * (lane() % 4));
      const float values[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int i = 0; i < 8; ++i)
        visit(sums.values[i / 4][column / 4 + i % 4], i / 4, values[i % 4]);
    }
  }

  [[nodiscard]] __device__ std::uint32_t full() const {
    return ptx::shared_address(shared_) + parameters_.plan.shared.mailbox_offset;
  }
  [[nodiscard]] __device__ std::uint32_t empty() const { return full() + 8; }
  [[nodiscard]] __device__ Work* next_work() const {
    return reinterpret_cast<Work*>(shared_ + parameters_.plan.shared.mailbox_offset + 16);
  }
  [[nodiscard]] __device__ std::uint32_t bias() const { return full() + kMailboxBytes; }
  [[nodiscard]] __device__ std::uint32_t column_scales() const { return bias() + 4 * 256; }
  [[nodiscard]] __device__ std::uint32_t row_scales() const { return column_scales() + 4 * 256; }

  const PersistentParameters<Config>& parameters_;
  unsigned char* shared_;
  unsigned phase_ = 0;
};

}  // namespace gemmflops::gpu
