#include <fmt/ranges.h>

#include <algorithm>

#include "cmd/commands.hpp"
#include "core/values.hpp"
#include "kernels/vendor.hpp"
#include "plan/model/model.hpp"
#include "plan/plan.hpp"
#include "plugin/load.hpp"
#include "results/resume.hpp"
#include "run/cublas_choice.hpp"
#include "run/placement.hpp"
#include "run/run.hpp"

namespace gemmflops {
namespace {

using Devices = std::vector<DeviceChoice>;

Catalogue catalogue_for(const Toolbox& toolbox, const Devices& devices) {
  const auto takes_part = [&](DeviceKind kind) {
    return std::ranges::count(devices, kind, &DeviceChoice::kind) > 0;
  };
  Catalogue catalogue;
  for (const Kernel& kernel : toolbox.kernels) {
    if (std::ranges::count(catalogue.known_kernels, kernel.name) == 0) {
      catalogue.known_kernels.emplace_back(kernel.name);
    }
    if (takes_part(kernel.device)) add_once(catalogue.device_kernels, kernel.name);
    if (find_kernel(toolbox.kernels, kernel.candidates_from, kernel.device) != nullptr)
      add_once(catalogue.with_candidates, kernel.name);
    if (kernel.is_plugin) add_once(catalogue.plugins, kernel.name);
  }
  std::ranges::copy(kVendorNames, std::back_inserter(catalogue.known_kernels));
  // Beside plugins, only the library runs.
  const std::vector<std::string> library{kVendor};
  catalogue.default_kernels = catalogue.plugins.empty() ? default_kernels() : library;
  catalogue.sustained_kernels = catalogue.plugins.empty() ? sustained_kernels() : library;
  catalogue.default_n = takes_part(DeviceKind::kCpu) ? 1024 : 4096;
  return catalogue;
}

/// Naming a GPU's kernel asks for a GPU, so the CPU is no stand-in then. So does `tuned`, which
/// scripts name to test a GPU, unless `--kernel` also has a name that is meant for any device.
bool names_gpu_kernel(const Request& flags, const Suite& suite, const Toolbox& toolbox) {
  const bool for_any_device =
      lower_case(fmt::format("{}", fmt::join(flags.kernel, ","))).find(kVendor) !=
      std::string::npos;
  const auto is_for_gpu = [&](std::string_view written) {
    const std::string name = lower_case(written);
    return find_kernel(toolbox.kernels, name, DeviceKind::kGpu) != nullptr &&
           (name == "tuned" ? !for_any_device
                            : find_kernel(toolbox.kernels, name, DeviceKind::kCpu) == nullptr);
  };
  for (std::size_t i = 0; i < suite.size(); ++i) {
    const Request request = suite.request(i, flags);
    const std::string names =
        fmt::format("{},{}", fmt::join(request.kernel, ","), request.baseline.value_or(""));
    if (std::ranges::any_of(split(names, ','), is_for_gpu)) return true;
  }
  return false;
}

/// Without `--device`, plugins run where they were written for.
Devices devices_for(const std::vector<Kernel>& plugins, const DeviceChoice& gpu) {
  Devices devices;
  if (std::ranges::count(plugins, DeviceKind::kCpu, &Kernel::device) > 0)
    devices.push_back(choose_device("cpu"));
  if (std::ranges::count(plugins, DeviceKind::kGpu, &Kernel::device) > 0) {
    devices.push_back(gpu.kind == DeviceKind::kGpu ? gpu : choose_device("0"));
  }
  return devices;
}

/// Returns its version.
std::string use_cublas(const std::string& path, const Devices& devices, Console& console) {
  return parse_flag("cublas", path, [&](std::string_view) {
    if (std::ranges::count(devices, DeviceKind::kGpu, &DeviceChoice::kind) == 0)
      throw BadInput("no GPU takes part in this run");
    const auto [file, version] = choose_cublas(path);
    console.notice(fmt::format("using {}, from {}", version, file));
    return version;
  });
}

Destinations destinations_for(const Request& request, const MeasureFlags& flags, const Rank& rank) {
  Destinations destinations{chosen_format(request.format, request.json.value_or(false)),
                            {},
                            {request.append.value_or(false), request.resume.value_or(false)},
                            {}};
  if (destinations.earlier.append && flags.outputs.empty())
    throw BadInput("--append needs a file; add -o FILE");
  Request::List inputs = request.shapes;
  inputs.push_back(flags.config.value_or(""));
  inputs.push_back(model_file(request.model.value_or("")));
  for (const std::string& pattern : flags.outputs) {
    const std::string& file = destinations.files.emplace_back(rank.own_file(pattern));
    format_of_output(file);
    std::error_code ignored;
    const auto is_it = [&](const std::string& input) {
      return std::filesystem::equivalent(input, file, ignored);
    };
    if (!destinations.earlier.append && !destinations.earlier.resume &&
        std::ranges::any_of(inputs, is_it)) {
      throw BadInput(
          fmt::format("--output {}: the cases come from that file; write to another", file));
    }
  }
  return destinations;
}

}  // namespace

int measure_command(const MeasureFlags& flags, const Toolbox& built_in, Console& console) {
  const Suite suite = flags.config ? load_suite(*flags.config) : Suite{};
  const Request request = suite.common.overridden_by(flags.request);
  console = Console(request.quiet.value_or(false));
  const Rank rank = Rank::from_environment();
  Destinations destinations = destinations_for(request, flags, rank);
  const Shard shard = parse_flag("shard", request.shard.value_or("0/1"), Shard::parse, rank);

  const bool automatic = request.device.empty() ||
                         (request.device.size() == 1 && lower_case(request.device[0]) == "auto");
  Devices devices = choose_devices(automatic ? Request::List{"auto"} : request.device, built_in);
  if (automatic && devices[0].why_not_gpu &&
      (flags.cublas || names_gpu_kernel(flags.request, suite, built_in)))
    devices = {choose_device("0")};
  if (automatic && shard.from_launcher && devices[0].kind == DeviceKind::kGpu)
    devices = {gpu_of_rank(rank, built_in)};

  Scratch scratch;
  const Plugins plugins = load_plugins(flags.plugins, devices, built_in, scratch, console);
  if (automatic && !plugins.kernels.empty()) devices = devices_for(plugins.kernels, devices[0]);
  const Toolbox toolbox = plugins.added_to(built_in);

  if (flags.cublas && plugins.before_opening_gpu) {
    throw BadInput(
        "--cublas can't be combined with a Python kernel for a GPU, as PyTorch brings its own; "
        "install the one that you want beside PyTorch");
  }
  const Text cublas = flags.cublas ? Text(use_cublas(*flags.cublas, devices, console)) : Text();

  Catalogue catalogue = catalogue_for(toolbox, devices);
  // Shards must all make the same plan, whatever their cards.
  if (request.advise.value_or(false) && !request.dry_run.value_or(false) && shard.count == 1 &&
      devices[0].kind == DeviceKind::kGpu)
    catalogue.processors = gpu_processors(devices[0], toolbox);
  Plan plan = make_plan(flags.request, catalogue, suite);
  std::vector<Job> jobs = make_jobs(devices, shard.share_of(std::move(plan.cases)), toolbox);
  for (Job& job : jobs) {
    if (plugins.builds.contains(job.device.kind)) job.builds = plugins.builds.at(job.device.kind);
  }
  if (suite.fp16_fallback.value_or(false) && !flags.request.axes.contains("dtype"))
    std::ranges::move(fall_back_to_fp16(jobs, toolbox), std::back_inserter(plan.notices));
  if (jobs[0].cases.empty())
    plan.notices.emplace_back("this shard has no case, as there are more shards than cases");
  if (shard.from_launcher && shard.count == 1)
    plan.notices.emplace_back("--shard auto finds no other ranks, so this one takes every case");
  std::vector<Row> resumed;
  if (destinations.earlier.resume) {
    std::vector<Row> saved = rows_to_resume(destinations.files, destinations.earlier.append);
    if (cublas)
      std::erase_if(saved,
                    [&](const Row& row) { return row.device != "cpu" && row.blas != cublas; });
    for (Job& job : jobs) take_finished(job.cases, job.device.id(), job.builds, saved, resumed);
    plan.notices.push_back(fmt::format("resuming, with {} of this host and device already saved",
                                       counted(resumed.size(), "row")));
  }
  for (const DeviceChoice& device : devices) {
    if (!device.why_not_gpu) continue;
    // Where notices are silenced, the table's heading says it.
    (request.quiet.value_or(false) ? destinations.remarks : plan.notices)
        .push_back("Measuring the CPU, because " + *device.why_not_gpu);
  }
  if (suite.description) destinations.remarks.push_back(*suite.description);
  for (const std::string& warning : plan.warnings) console.warning(warning);
  for (const std::string& notice : plan.notices) console.notice(notice);

  if (!request.dry_run.value_or(false))
    return run_jobs(toolbox, jobs, resumed, destinations, console);
  console.result(describe_jobs(jobs, destinations.standard_output, destinations.remarks));
  return kExitOk;
}

}  // namespace gemmflops
