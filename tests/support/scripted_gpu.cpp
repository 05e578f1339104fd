#include "tests/support/scripted_gpu.hpp"

#include <cstdlib>
#include <utility>

#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"
#include "util/errors.hpp"

namespace gemmflops::test {

DeviceInfo gpu_info(std::string name, int compute_capability, int sms, double max_clock_mhz) {
  DeviceInfo gpu;
  gpu.kind = DeviceKind::kGpu;
  gpu.id = "0";
  gpu.name = std::move(name);
  gpu.compute_capability = compute_capability;
  gpu.processors = sms;
  gpu.max_clock_mhz = max_clock_mhz;
  gpu.cache_bytes = Index{50} << 20;
  gpu.overlaps_in_graphs = true;
  return gpu;
}

class ScriptedGpu::ScriptedBatch : public Batch, public HasGrids {
 public:
  ScriptedBatch(ScriptedGpu& gpu, const Problem& problem, Launch launch,
                std::vector<Operands> operands)
      : gpu_(gpu), problem_(problem), launch_(std::move(launch)), operands_(std::move(operands)) {}

  Timing run(bool cold, int times) override {
    gpu_.cold_runs += cold ? 1 : 0;
    if (std::exchange(gpu_.poisoned_, false) || gpu_.always_works) {
      for (const Operands& operands : operands_) launch_(operands, nullptr);
    }
    gpu_.runs.push_back(operands_);
    const bool on_new_inputs = std::exchange(gpu_.inputs_are_new_, false);
    return {gpu_.seconds(problem_, on_new_inputs) * static_cast<double>(operands_.size()) * times,
            gpu_.clock_mhz};
  }

  [[nodiscard]] std::vector<Grid> grids() const override {
    std::vector<Grid> all;
    for (std::size_t i = 0; i < operands_.size(); ++i)
      all.insert(all.end(), gpu_.grids.begin(), gpu_.grids.end());
    return all;
  }

 private:
  ScriptedGpu& gpu_;
  Problem problem_;
  Launch launch_;
  std::vector<Operands> operands_;
};

Buffer ScriptedGpu::allocate(Index bytes) {
  allocated_bytes += bytes;
  return CpuDevice::allocate(bytes);
}

void ScriptedGpu::set_bytes(void* first, Index bytes, std::uint8_t value) {
  poisoned_ = true;
  CpuDevice::set_bytes(first, bytes, value);
}

bool ScriptedGpu::fill(const FillJob& job) {
  const bool changed = CpuDevice::fill(job);
  inputs_are_new_ |= changed;
  return changed;
}

std::unique_ptr<Batch> ScriptedGpu::batch(const Problem& problem, const Launch& launch,
                                          std::vector<Operands> operands, Replay /*replay*/) {
  return std::make_unique<ScriptedBatch>(*this, problem, launch, std::move(operands));
}

std::vector<Kernel> kernels_for_scripted_gpu() {
  std::vector<Kernel> kernels;
  for (const Kernel& kernel : all_kernels()) {
    if (kernel.device == DeviceKind::kCpu) kernels.emplace_back(kernel).device = DeviceKind::kGpu;
  }
  // `picks:N` are the candidates of `picks-best`. Preparing those crashes at n = 13.
  Kernel best = *find_kernel(kernels, "right", DeviceKind::kGpu);
  Kernel& picks = kernels.emplace_back(best);
  picks.name = "picks";
  picks.candidates_from = best.name = "picks-best";
  best.prepare = [](const Problem& problem, Device& device) {
    if (problem.n == 13) std::abort();
    if (problem.n == 14) throw Unsupported("no candidate for this size");
    std::vector<const char*> names{"right", "naive", "tiled"};
    if (problem.n == 15) names = {"right", "zeros", "crashes", "hangs", "naive"};
    std::vector<Launcher> launchers;
    for (const char* name : names) {
      const Kernel& kernel = *find_kernel(all_kernels(), name, DeviceKind::kCpu);
      launchers.emplace_back(kernel.prepare(problem, device).at(0)).variant = name;
    }
    return launchers;
  };
  kernels.push_back(best);
  return kernels;
}

}  // namespace gemmflops::test
