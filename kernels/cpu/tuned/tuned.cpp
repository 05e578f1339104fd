// Gives the threads their tasks and their scratch.
#include <fmt/format.h>
#include <omp.h>
#include <sys/mman.h>

#include <bit>

#include "device/cpu/caches.hpp"
#include "kernels/cpu/tuned/blocks.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops::cpu {
namespace {

Panel panel_of(const MatrixDesc& desc, const void* first, const ScaleDesc& scale_layout,
               const float* scales, Index matrix) {
  // A single dense row or column lies the same either way.
  const bool k_major = desc.k_major || desc.stride == 1;
  return {desc.scalar,
          k_major,
          desc.pitch_bytes(),
          static_cast<const std::byte*>(first) + matrix * desc.matrix_bytes(),
          scales == nullptr ? nullptr : scales + scale_layout.index(matrix, 0, 0),
          scale_layout,
          desc.side,
          desc.depth};
}

class Tuned {
 public:
  Tuned(const Problem& problem, Device& device, int threads, Index level2_bytes)
      : problem_(problem),
        unit_(unit_for(problem)),
        threads_(threads),
        level2_bytes_(level2_bytes),
        task_(task_size(problem, unit_, threads_)),
        down_(ceil_div(problem.m, task_.rows)),
        across_(ceil_div(problem.n, task_.columns)),
        bytes_(scratch_for(task_, problem.k, unit_, level2_bytes_)) {
    if (tasks() == 1) threads_ = 1;
    // Small pages would fall unevenly on the cache's sets, and push parts of B's block out.
    constexpr Index kHugePage = Index{2} << 20;
    thread_bytes_ = round_up(bytes_.packed_b + bytes_.packed_a + bytes_.sums, kHugePage);
    const Index bytes = threads_ * thread_bytes_ + kHugePage;
    if (const Index free = device.free_bytes(); bytes > free)
      throw OutOfMemory(memory_shortfall(real(bytes), free));
    memory_ = device.allocate(bytes);
    scratch_ = memory_.get() + -std::bit_cast<std::uintptr_t>(memory_.get()) % kHugePage;
    if (bytes_.packed_b > level2_bytes_ / 4)
      madvise(scratch_, static_cast<std::size_t>(bytes - kHugePage), MADV_HUGEPAGE);
  }

  [[nodiscard]] std::string variant() const {
    return fmt::format("{} {}x{}, {} of {}x{}", unit_.name, unit_.tile_rows, unit_.tile_columns(),
                       counted(static_cast<std::size_t>(tasks()), "task"),
                       std::min(task_.rows, problem_.m), std::min(task_.columns, problem_.n));
  }

  [[nodiscard]] int vector_bits() const { return unit_.vector_bits(); }

  void operator()(const Operands& operands, void* /*stream*/) const {
    if (tasks() == 1) return run_task(operands, 0, 0);
#pragma omp parallel for num_threads(threads_) schedule(dynamic, tasks_at_once())
    for (Index task = 0; task < tasks(); ++task) run_task(operands, task, omp_get_thread_num());
  }

 private:
  [[nodiscard]] Index tasks() const { return problem_.batch * down_ * across_; }

  /// A batch of tiny matrices would spend its time on handing them out.
  [[nodiscard]] Index tasks_at_once() const { return 1 + tasks() / (64 * Index{threads_}); }

  void run_task(const Operands& operands, Index task, int thread) const {
    std::byte* const own = scratch_ + thread * thread_bytes_;
    const Workplace workplace{
        problem_,
        operands,
        unit_,
        level2_bytes_,
        {own, own + bytes_.packed_b, own + bytes_.packed_b + bytes_.packed_a}};
    const Index matrix = task / across_ / down_;
    const Index top = task / across_ % down_ * task_.rows;
    const Panel a =
        panel_of(problem_.a(), operands.a, problem_.a_scales(), operands.a_scales, matrix);
    // With experts, a task's rows can have several Bs.
    for (Index row = top, end = std::min(top + task_.rows, problem_.m); row < end;) {
      const Group group = group_of(problem_, operands, matrix, row);
      const Panel b = panel_of(problem_.b(), operands.b, problem_.b_scales(), operands.b_scales,
                               group.b_matrix);
      multiply_panels(workplace, group, a.sides(row, std::min(group.end_row, end) - row),
                      b.sides(task % across_ * task_.columns, task_.columns));
      row = group.end_row;
    }
  }

  Problem problem_;
  Unit unit_;
  int threads_;
  Index level2_bytes_;
  TaskSize task_;
  Index down_;
  Index across_;
  ScratchBytes bytes_;
  Index thread_bytes_ = 0;
  Buffer memory_;
  std::byte* scratch_ = nullptr;
};

}  // namespace

Launcher tuned_launcher(const Problem& problem, Device& device, int threads, Index level2_bytes) {
  const Tuned tuned(problem, device, threads, level2_bytes);
  return {.variant = tuned.variant(), .launch = tuned, .vector_bits = tuned.vector_bits()};
}

std::vector<Launcher> prepare_tuned(const Problem& problem, Device& device) {
  const int threads = device.info().processors;
  return {
      tuned_launcher(problem, device, threads, level2_bytes_per_thread(threads, data_caches()))};
}

}  // namespace gemmflops::cpu
