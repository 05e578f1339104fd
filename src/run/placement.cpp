#include "run/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "device/nvml_cards.hpp"
#include "device/tensor_cores.hpp"
#include "kernels/vendor.hpp"
#include "run/child_process.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr double kAnswerSeconds = 60;

/// 0 if the child won't answer.
int number_from_child(const std::function<int()>& question) {
  const auto answer = ask_child([&] { return std::to_string(question()); }, kAnswerSeconds);
  return to_number<int>(answer.value_or("")).value_or(0);
}

DeviceChoice gpu_numbered(int ordinal) { return {DeviceKind::kGpu, ordinal, std::nullopt}; }

/// A driver whose library is lost still counts: that node is broken, not a CPU node. The library is
/// asked last, since Nsight attaches to the first process that calls it, and in a child, since
/// under WSL2 what it opens is of no use after a fork.
bool driver_installed() {
  static const bool kInstalled =
      driver_is_loaded() || number_from_child([] { return driver_library_answers() ? 0 : 1; }) == 0;
  return kInstalled;
}

bool has_fp16_alone(const DeviceChoice& device, const Toolbox& toolbox) try {
  if (device.kind != DeviceKind::kGpu) return false;
  const DeviceInfo gpu = toolbox.describe_gpu(device.ordinal);
  return has_tensor_cores_for(gpu, Dtype::kFp16) > has_tensor_cores_for(gpu, Dtype::kBf16);
} catch (const DeviceError&) {
  return false;  // Its worker will say why.
}

void name_real_kernels(Job& job, const Toolbox& toolbox) {
  // Cases share their methods, as there can be a million of them.
  std::map<const Method*, std::vector<std::shared_ptr<const Method>>> named;
  for (Case& own : job.cases) {
    const Method method =
        with_real_names(*own.method, own.problem, job.device.kind, toolbox.kernels);
    auto& known = named[own.method.get()];
    const auto same =
        std::ranges::find_if(known, [&](const auto& other) { return *other == method; });
    own.method =
        same != known.end() ? *same : known.emplace_back(std::make_shared<const Method>(method));
  }
}

void keep_own_kernels(Job& job, const Toolbox& toolbox) {
  std::map<const Method*, std::shared_ptr<const Method>> narrowed;
  for (Case& own : job.cases) {
    std::shared_ptr<const Method>& method = narrowed[own.method.get()];
    if (!method) {
      Method copy = *own.method;
      std::erase_if(copy.kernels, [&](const std::string& name) {
        return find_kernel(toolbox.kernels, name, job.device.kind) == nullptr;
      });
      if (std::ranges::count(copy.kernels, copy.baseline) == 0) copy.baseline.clear();
      // With none left, the rows say why nothing ran.
      method = copy.kernels.empty() ? own.method : std::make_shared<const Method>(copy);
    }
    own.method = method;
  }
}

}  // namespace

DeviceChoice choose_device(std::string_view flag) {
  const std::string name = lower_case(trim(flag));
  if (name == "cpu") return {DeviceKind::kCpu, 0, std::nullopt};
  if (name == "auto") {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && *visible == '\0') {
      return {DeviceKind::kCpu, 0, "CUDA_VISIBLE_DEVICES is empty"};
    }
    if (!driver_installed()) return {DeviceKind::kCpu, 0, kNoDriver};
    return {DeviceKind::kGpu, 0, std::nullopt};
  }
  const std::optional<int> ordinal = to_number<int>(name);
  if (!ordinal || *ordinal < 0) {
    throw BadInput(fmt::format("--device {}: choose auto, cpu, all or a GPU's number", flag));
  }
  return {DeviceKind::kGpu, *ordinal, std::nullopt};
}

int gpu_capability(const DeviceChoice& gpu, const Toolbox& toolbox) {
  // NVML is asked first, since Nsight attaches to the first process that starts CUDA.
  return number_from_child([&] {
    const std::optional<int> shared = capability_of_all_cards();
    return shared ? *shared : toolbox.describe_gpu(gpu.ordinal).compute_capability;
  });
}

int gpu_processors(const DeviceChoice& gpu, const Toolbox& toolbox) {
  return number_from_child([&] { return toolbox.describe_gpu(gpu.ordinal).processors; });
}

std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& entries,
                                         const Toolbox& toolbox) {
  std::vector<DeviceChoice> devices;
  const auto add = [&](const DeviceChoice& device) {
    if (std::ranges::count(devices, device.id(), &DeviceChoice::id) == 0) devices.push_back(device);
  };
  for (const std::string& entry : entries) {
    for (const std::string_view name : split(entry, ',')) {
      if (lower_case(name) != "all") {
        add(choose_device(name));
        continue;
      }
      // Where there is none, the worker for GPU 0 finds out why, and leaves its row.
      const int count = std::max(number_from_child(toolbox.count_gpus), 1);
      for (int ordinal = 0; ordinal < count; ++ordinal) add(gpu_numbered(ordinal));
    }
  }
  // Each gets a process.
  constexpr std::size_t kMostDevices = 256;
  if (devices.size() > kMostDevices)
    throw BadInput(fmt::format("--device: more than {} devices", kMostDevices));
  return devices;
}

DeviceChoice gpu_of_rank(const Rank& rank, const Toolbox& toolbox) {
  if (rank.local_number == 0) return gpu_numbered(0);
  const int count = number_from_child(toolbox.count_gpus);
  // A launcher that hands out GPUs shows each rank only its own.
  if (count == 0 || (count == 1 && std::getenv("CUDA_VISIBLE_DEVICES") != nullptr))
    return gpu_numbered(0);
  if (rank.local_number >= count) {
    throw BadInput(fmt::format(
        "--shard auto: this host has {}, and none is left for rank {}; start fewer ranks on it",
        counted(static_cast<std::size_t>(count), "GPU"), rank.number));
  }
  return gpu_numbered(rank.local_number);
}

std::vector<Job> make_jobs(const std::vector<DeviceChoice>& devices, const std::vector<Case>& cases,
                           const Toolbox& toolbox) {
  const bool mixed =
      std::ranges::count(devices, devices.at(0).kind, &DeviceChoice::kind) != std::ssize(devices);
  std::vector<Job> jobs;
  for (const DeviceChoice& device : devices) {
    jobs.push_back({device, cases});
    name_real_kernels(jobs.back(), toolbox);
    if (mixed) keep_own_kernels(jobs.back(), toolbox);
  }
  return jobs;
}

std::vector<std::string> fall_back_to_fp16(std::vector<Job>& jobs, const Toolbox& toolbox) {
  // One child for all, as each would take a second to start CUDA.
  const auto ask = [&] {
    std::string answers;
    for (const Job& job : jobs) answers += has_fp16_alone(job.device, toolbox) ? 'y' : 'n';
    return answers;
  };
  const std::string answers = ask_child(ask, kAnswerSeconds).value_or("");
  std::vector<std::string> notices;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    for (Case& job : jobs.at(i).cases) {
      if (answers[i] != 'y' || job.problem.dtype != Dtype::kBf16) continue;
      job.problem.dtype = Dtype::kFp16;
      add_once(notices, fmt::format("GPU {} has no tensor cores for bf16, so it runs fp16",
                                    jobs[i].device.id()));
    }
  }
  return notices;
}

}  // namespace gemmflops
