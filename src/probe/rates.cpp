#include "probe/rates.hpp"

#include <algorithm>

#include "device/cpu/loops.hpp"
#include "probe/gpu_loops.hpp"

namespace gemmflops {
namespace {

template <class T>
void add_cpu_arithmetic(const char* type, const DeviceInfo& cpu, std::vector<Loop>& loops) {
  for (const auto& [operation, name] : kOperations) {
    loops.push_back({type + (' ' + std::string(name)),
                     flop_per_round<T>(operation) * cpu.processors,
                     false,
                     {},
                     {},
                     [chosen = operation](int rounds, void*) { spin<T>(chosen, rounds); }});
  }
}

std::vector<Loop> cpu_loops(Device& cpu) {
  std::vector<Loop> loops;
  add_cpu_arithmetic<float>("fp32", cpu.info(), loops);
  add_cpu_arithmetic<double>("fp64", cpu.info(), loops);
  const MemoryLoop memory = memory_loop(cpu);
  loops.push_back(
      {"memory read", static_cast<double>(memory.bytes), true, {}, {}, [memory](int rounds, void*) {
         for (int round = 0; round < rounds; ++round) memory.read_once();
       }});
  return loops;
}

std::unique_ptr<Batch> batch_of(Device& device, const Loop& loop, int rounds) {
  // Only a graph's run has its clock counted, but a copy from pageable memory can't be in one.
  return bare_batch(
      device, [&loop, rounds](void* stream) { loop.launch(rounds, stream); }, 1,
      loop.moves_bytes ? Replay::kDirect : Replay::kRecorded);
}

}  // namespace

std::vector<Loop> loops_for(Device& device) {
  if constexpr (GEMMFLOPS_CUDA_VERSION != 0) {
    if (device.info().kind == DeviceKind::kGpu) return gpu_loops(device);
  }
  return cpu_loops(device);
}

Timing time_loop(Device& device, const Loop& loop, int rounds) {
  // A CPU shares its cores with other work, and needs more tries.
  return fastest_run(*batch_of(device, loop, rounds),
                     device.info().kind == DeviceKind::kCpu ? 0.2 : 0.05);
}

int rounds_for(Device& device, const Loop& loop, double seconds) {
  constexpr double kMostRounds = 1 << 28;
  double before = 0;
  for (double rounds = 1;; rounds *= 8) {
    const double taken = fastest_run(*batch_of(device, loop, static_cast<int>(rounds)), 0).seconds;
    // A stalled thread would pass for milliseconds of work, so the time must have grown with the
    // rounds. A copy whose one round fills the time needs no such proof, and would be slow to give
    // it.
    const bool is_work =
        (loop.moves_bytes && taken >= seconds) || (taken > 4 * before && taken < 16 * before);
    if ((is_work && taken > seconds / 10) || 8 * rounds > kMostRounds) {
      return static_cast<int>(std::clamp(rounds * seconds / taken, 1.0, kMostRounds));
    }
    before = taken;
  }
}

Rate measure_rate(Device& device, const Loop& loop) {
  const int rounds = rounds_for(device, loop, 0.01);
  const Timing timing = time_loop(device, loop, rounds);
  Rate rate{loop.work_per_round * rounds / timing.seconds / 1e9, timing.clock_mhz, {}};
  if (timing.clock_mhz)
    rate.per_sm_clock = 1e3 * rate.measured / *timing.clock_mhz / device.info().processors;
  return rate;
}

}  // namespace gemmflops
