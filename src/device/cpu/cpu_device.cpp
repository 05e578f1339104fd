#include "device/cpu/cpu_device.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <set>
#include <thread>

#include "device/cpu/blas_library.hpp"
#include "device/cpu/caches.hpp"
#include "device/cpu/loops.hpp"
#include "device/cpu/scheduler.hpp"
#include "device/cpu/system.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"

namespace gemmflops {
namespace {

/// Kept free for BLAS's buffers, stacks and page tables.
constexpr Index kReserveBytes = Index{256} << 20;

/// Assumed, so that a system that reports none still gets a cold cache.
constexpr Index kLeastCacheBytes = Index{8} << 20;

/// Drops the lines from every core's caches. It uses one thread, because OpenMP's threads spin
/// after a region and would slow a BLAS that has threads of its own.
void evict(const void* first, double bytes) {
  constexpr Index kLineBytes = 64;
  for (Index offset = 0; offset < static_cast<Index>(bytes); offset += kLineBytes) {
    const char* line = static_cast<const char*>(first) + offset;
#ifdef __aarch64__
    asm volatile("dc civac, %0" : : "r"(line) : "memory");
#else
    __builtin_ia32_clflush(line);
#endif
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

/// What the CPU's widest units could do on the narrowest type, at a clock that none reaches.
double unreachable_cpu_gflops() {
  constexpr double kGigahertz = 6.5;
  // Two pipes of int8 multiply-adds, or a matrix unit such as Intel's AMX.
  const double per_clock = may_have_matrix_unit() ? 4096 : 4 * vector_bits() / 8.0;
  return std::max(1U, std::thread::hardware_concurrency()) * per_clock * kGigahertz;
}

class CpuBatch : public Batch {
 public:
  CpuBatch(const Problem& problem, Launch launch, std::vector<Operands> operands)
      : problem_(problem), launch_(std::move(launch)), operands_(std::move(operands)) {}

  Timing run(bool cold, int times) override {
    if (cold) evict_inputs();
    const Stopwatch stopwatch;
    for (int i = 0; i < times; ++i) {
      for (const Operands& operands : operands_) launch_(operands, nullptr);
    }
    return {stopwatch.seconds(), std::nullopt};
  }

 private:
  void evict_inputs() const {
    std::set<const void*> evicted;
    for (const Operands& operands : operands_) {
      if (!evicted.insert(operands.a).second) continue;
      evict(operands.a, problem_.a().bytes());
      evict(operands.b, problem_.b().bytes());
      evict(operands.c0, problem_.c0_bytes());
      evict(operands.bias, problem_.bias().bytes());
      evict(operands.a_scales, problem_.a_scales().bytes());
      evict(operands.b_scales, problem_.b_scales().bytes());
    }
  }

  Problem problem_;
  Launch launch_;
  std::vector<Operands> operands_;
};

}  // namespace

CpuDevice::CpuDevice() {
  // OpenMP has already counted the affinity mask and OMP_NUM_THREADS.
  const int allowed = std::min(omp_get_max_threads(), omp_get_thread_limit());
  info_.processors = std::min(allowed, cpu_quota().value_or(allowed));
  omp_set_num_threads(info_.processors);
  info_.id = "cpu";
  info_.name = cpu_name();
  info_.cache_bytes = std::max(reported_cache_bytes().value_or(0), kLeastCacheBytes);
  info_.unreachable_gflops = unreachable_cpu_gflops();
  info_.blas = blas_name();
  start_blas_threads(info_.processors);
}

Peak CpuDevice::peak(Dtype dtype) {
  const PeakLoop loop = peak_loop(dtype);
  if (!rounds_.contains(loop.name)) {
    // Several milliseconds a sample, and the best in a second: one short reading can be off by
    // half, as clocks ramp and other work comes and goes.
    constexpr Index kRounds = 1 << 21;
    const auto batch = bare_batch(*this, [&](void*) { loop.spin(kRounds); }, 1, Replay::kDirect);
    double seconds = 0;
    const double lost = lost_share_during([&] { seconds = fastest_run(*batch, 1).seconds; });
    rounds_[loop.name] = {kRounds / seconds, lost};
  }
  const Rounds& rounds = rounds_.at(loop.name);
  const double each = loop.flop_per_round * rounds.per_second / 1e9;
  return {
      each * info_.processors,
      "measured",
      fmt::format("{} x {:.2f} GFLOPS a thread (measured, {})", info_.processors, each, loop.name),
      {},
      rounds.lost_share,
      loop.vector_bits};
}

Ceilings CpuDevice::ceilings() {
  if (ceilings_) return *ceilings_;
  constexpr int kLaunches = 100;
  Ceilings found;
  const auto fastest = [&](const std::function<void(void*)>& launch, int count, double seconds) {
    const auto batch = bare_batch(*this, launch, count, Replay::kDirect);
    double best = INFINITY;
    double lost = 1;
    // These are short enough for a passing task to spoil one try.
    for (int attempt = 0; attempt < 3 && lost > 0.05; ++attempt) {
      const auto measure = [&] { best = std::min(best, fastest_run(*batch, seconds).seconds); };
      lost = std::min(lost, lost_share_during(measure));
    }
    found.lost_share = std::max(found.lost_share, lost);
    return best / count;
  };
  // A library's threads spin for a while after its last call.
  await_idle(0, 0.2);
  found.launch_seconds = fastest([](void*) { start_and_join_threads(); }, kLaunches, 0.01);
  try {
    const MemoryLoop memory = memory_loop(*this);
    found.gbytes_per_s = static_cast<double>(memory.bytes) /
                         fastest([&](void*) { memory.read_once(); }, 1, 0.1) / 1e9;
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): it stays unknown.
  }
  return ceilings_.emplace(found);
}

double CpuDevice::lost_share_during(const std::function<void()>& work) {
  const Stopwatch wall;
  const SchedulerReading before = read_scheduler();
  work();
  const SchedulerReading after = read_scheduler();
  return lost_share(before, after, wall.seconds(), info_.processors);
}

void CpuDevice::await_idle(double quiet_seconds, double most_seconds) {
  await_sleeping_threads(quiet_seconds, most_seconds);
}

Index CpuDevice::free_bytes() {
  return std::max<Index>(0, available_memory_bytes() - kReserveBytes);
}

// Mapped, not taken from the heap: a kernel that overruns then can't corrupt the allocator.
Buffer CpuDevice::allocate(Index bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw OutOfMemory(fmt::format("the system refused {} bytes; see ulimit -v", bytes));
  }
  return {static_cast<std::byte*>(memory), [size](std::byte* first) { munmap(first, size); }};
}

void CpuDevice::set_bytes(void* first, Index bytes, std::uint8_t value) {
  std::memset(first, value, static_cast<std::size_t>(bytes));
}

std::vector<std::uint8_t> CpuDevice::read_bytes(const void* first, Index bytes) {
  const auto* begin = static_cast<const std::uint8_t*>(first);
  return {begin, begin + bytes};
}

void CpuDevice::write_bytes(void* first, std::span<const std::uint8_t> bytes) {
  std::ranges::copy(bytes, static_cast<std::uint8_t*>(first));
}

std::optional<Index> CpuDevice::find_unsound(const void* first, const MatrixDesc& c) {
  return visit_output(c.scalar, first, [&](const auto* elements) -> std::optional<Index> {
    for (Index index = 0; index < c.batch * c.side * c.stride; ++index) {
      if (!is_sound(elements, c, index)) return index;
    }
    return std::nullopt;
  });
}

std::uint64_t CpuDevice::fingerprint(const void* first, Index bytes) {
  std::uint64_t sum = 0;
  for (Index word = 0; 8 * word < bytes; ++word) sum += fingerprint_of_word(first, bytes, word);
  return sum;
}

std::unique_ptr<Batch> CpuDevice::batch(const Problem& problem, const Launch& launch,
                                        std::vector<Operands> operands, Replay /*replay*/) {
  return std::make_unique<CpuBatch>(problem, launch, std::move(operands));
}

}  // namespace gemmflops
