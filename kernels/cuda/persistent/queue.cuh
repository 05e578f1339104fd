// Dynamic tile scheduling. Workers get through their tiles at different speeds, so over many waves
// it pays to give each piece to the one that is ready for it.
//
// Protocol: the first loader of a cluster draws a ticket from a counter in global memory, and sends
// the piece's number to a word in each of its blocks, which has a `full` mbarrier. Every warp that
// walks has one lane read it there and arrive at the first block's `empty` one. That also keeps a
// loader from claiming many short tiles ahead of its consumers.
#pragma once

#include "kernels/cuda/persistent/parameters.cuh"
#include "kernels/cuda/persistent/table.cuh"
#include "kernels/cuda/ptx/barrier.cuh"
#include "kernels/cuda/ptx/global.cuh"
#include "kernels/cuda/ptx/shared.cuh"

namespace gemmflops::gpu {

/// A TileWalk as a warp of the producer takes it, from whichever source the plan has.
template <class Config>
class QueuedWalk : public TileWalk {
 public:
  __device__ QueuedWalk(const PersistentParameters<Config>& parameters, const void* shared)
      : TileWalk(parameters.plan, blockIdx.x, parameters.expert_offsets),
        parameters_(parameters),
        shared_(shared) {}

  /// One thread calls it, before Pipeline::initialise.
  __device__ void initialise() const {
    const PersistentPlan& plan = parameters_.plan;
    if (!plan.has_queue()) [[likely]]
      return;
    // The two loaders and the mailbox's warp, and those that only some kernels have.
    const unsigned readers = 3 + (Config::kBlockScaled || Config::kStagesScales ? 1 : 0) +
                             (Config::kTransposes && plan.has_k_major_operand() ? 4 : 0);
    ptx::mbarrier_init(full(), 1);
    ptx::mbarrier_init(empty(), readers * plan.multicast_blocks());
  }

  /// The whole warp calls it.
  __device__ Work next_work() {
    const PersistentPlan& plan = parameters_.plan;
    if (plan.source == PieceSource::kTable) [[likely]]
      return ++taken_ < plan.table_waves ? read_line(own_line(plan, taken_, 0)).work : Work{};
    const bool is_first_lane = threadIdx.x % 32 == 0;
    const auto read = [&] { return __shfl_sync(~0U, is_first_lane ? read_word() : 0, 0); };
    if (move_on(read) && is_first_lane) release();
    return work();
  }

  /// For a loader, which is a single thread, and reads the table itself.
  __device__ void advance_loader(int operand) {
    if (draws_next() && leads(operand)) draw();
    if (move_on([&] { return read_word(); })) release();
  }

  /// After a loader's last piece. The last worker leaves the counters at zero for the next launch.
  __device__ void finish_loader(int operand) const {
    const TileQueue& queue = parameters_.queue;
    if (!parameters_.plan.has_queue() || !leads(operand)) return;
    if (ptx::arrive(queue.counters->finished) + 1 == static_cast<int>(queue.workers.value()))
      *queue.counters = {};
  }

 private:
  __device__ static bool leads(int operand) { return operand == 0 && ptx::cluster_rank() == 0; }

  __device__ void draw() const {
    const PersistentPlan& plan = parameters_.plan;
    const TileQueue& queue = parameters_.queue;
    ptx::mbarrier_wait(empty(), ~taken_ & 1);
    const unsigned number =
        queue.piece_of(atomicAdd(&queue.counters->tickets, 1), plan.grid.workers);
    ptx::store_shared(word(), copy_bits<float>(number));
    ptx::mbarrier_arrive(full());
#pragma unroll 1
    for (unsigned block = 1; block < plan.multicast_blocks(); ++block) {
      ptx::send_to_cluster(ptx::address_in_block(word(), block), number,
                           ptx::address_in_block(full(), block));
    }
  }

  /// True if the piece came from the queue. Both ways share one copy of `move_to`, which is long.
  template <class Read>
  __device__ bool move_on(const Read& read) {
    const bool is_drawn = draws_next();
    if (is_drawn) ptx::mbarrier_wait(full(), taken_++ & 1);
    move_to(is_drawn ? read() : next_number());
    return is_drawn;
  }

  [[nodiscard]] __device__ unsigned read_word() const {
    return copy_bits<unsigned>(ptx::load_shared(word()));
  }

  /// After the last piece, the first block may have gone.
  __device__ void release() const {
    if (work().steps > 0) ptx::mbarrier_arrive_cluster(ptx::address_in_block(empty(), 0));
  }

  [[nodiscard]] __device__ std::uint32_t full() const {
    return ptx::shared_address(shared_) + parameters_.plan.shared.mailbox_offset - kQueueBytes;
  }
  [[nodiscard]] __device__ std::uint32_t empty() const { return full() + 8; }
  [[nodiscard]] __device__ std::uint32_t word() const { return full() + 16; }

  const PersistentParameters<Config>& parameters_;
  const void* shared_;
  /// From the table or the queue.
  unsigned taken_ = 0;
};

}  // namespace gemmflops::gpu
