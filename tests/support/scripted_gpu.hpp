#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/cpu/cpu_device.hpp"
#include "device/grids.hpp"
#include "kernels/kernel.hpp"

namespace gemmflops::test {

DeviceInfo gpu_info(std::string name, int compute_capability, int sms, double max_clock_mhz);

inline DeviceInfo h100_sxm() { return gpu_info("NVIDIA H100 80GB HBM3", 90, 132, 1980); }

/// Computes and checks on the CPU, but describes itself as a GPU and reads its times from a script.
class ScriptedGpu : public CpuDevice {
 public:
  explicit ScriptedGpu(DeviceInfo gpu) : gpu_(std::move(gpu)) {}

  /// The time of one launch. `on_new_inputs` is set for the first run after the inputs changed.
  std::function<double(const Problem&, bool on_new_inputs)> seconds = [](const Problem&, bool) {
    return 1e-3;
  };
  std::optional<double> clock_mhz;
  Sensors sensors;
  /// Of one launch.
  std::vector<Grid> grids;
  double lost_share = 0;
  /// Otherwise only a run on poisoned outputs does the work, which is quicker.
  bool always_works = false;
  Index memory_bytes = Index{80} << 30;

  /// What happened: each run's launches, how many were cold, each rest's length, and the bytes
  /// allocated.
  std::vector<std::vector<Operands>> runs;
  std::size_t cold_runs = 0;
  std::vector<double> rests;
  Index allocated_bytes = 0;

  [[nodiscard]] const DeviceInfo& info() const override { return gpu_; }
  Peak peak(Dtype dtype) override { return gpu_peak(gpu_, dtype); }
  Ceilings ceilings() override { return {3352, 1e-6}; }
  Sensors read_sensors() override { return sensors; }
  void rest(double length) override { rests.push_back(length); }
  double lost_share_during(const std::function<void()>& work) override {
    work();
    return lost_share;
  }
  Index free_bytes() override { return memory_bytes; }
  Buffer allocate(Index bytes) override;
  void set_bytes(void* first, Index bytes, std::uint8_t value) override;
  bool fill(const FillJob& job) override;
  std::unique_ptr<Batch> batch(const Problem& problem, const Launch& launch,
                               std::vector<Operands> operands, Replay replay) override;

 private:
  class ScriptedBatch;

  DeviceInfo gpu_;
  bool poisoned_ = false;
  bool inputs_are_new_ = false;
};

/// The CPU's kernels, planted ones too, as kernels of a scripted GPU.
std::vector<Kernel> kernels_for_scripted_gpu();

}  // namespace gemmflops::test
