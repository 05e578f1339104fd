#include <fmt/ranges.h>

#include <algorithm>

#include "cmd/commands.hpp"
#include "probe/facts.hpp"
#include "probe/rates.hpp"
#include "report/table.hpp"
#include "run/placement.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

/// One device, in both forms.
struct Description {
  Json json;
  std::string text;
};

std::string in_words(const Fact& fact) {
  if (fact.value.is_null()) return "-";
  if (fact.value.is_boolean()) return fact.value.get<bool>() ? "on" : "off";
  if (fact.value.is_string()) return fact.value.get<std::string>();
  if (fact.value.is_array())
    return fmt::to_string(fmt::join(fact.value.get<std::vector<int>>(), " × "));
  const auto number = fact.value.get<double>();
  return fact.key.ends_with("_bytes") ? bytes_in_words(number)
                                      : std::string(trim(fmt::format("{} {}", number, fact.unit)));
}

void add_facts(const DeviceInfo& info, Description& description) {
  const bool gpu = info.kind == DeviceKind::kGpu;
  Facts facts = gpu ? gpu_facts(info) : cpu_facts(info);
  if constexpr (GEMMFLOPS_CUDA_VERSION != 0) {
    if (gpu && info.cuda) std::ranges::move(cuda_facts(info), std::back_inserter(facts));
  }
  description.json = {{"device", info.id}, {"device_name", info.name}};
  description.text =
      one_line(fmt::format("{}: {}", gpu ? "GPU " + info.id : "CPU", info.name)) + '\n';
  for (const Fact& fact : facts) {
    description.json[fact.key] = fact.value;
    description.text += fmt::format("  {:26}{}\n", fact.title, in_words(fact));
  }
}

void add_peaks(const std::function<Peak(Dtype)>& peak_of, Description& description) {
  description.text += fmt::format("\n  {:9}{:>11}\n", "peak", "GFLOPS");
  for (const DtypeInfo& type : kDtypes) {
    const Peak peak = peak_of(type.dtype);
    description.json["peaks"].push_back({{"dtype", type.name},
                                         {"peak_gflops", or_null(rounded(peak.gflops, 7))},
                                         {"peak_source", or_null(peak.source)},
                                         {"peak_basis", peak.basis}});
    description.text +=
        fmt::format("  {:9}{:>11}  {}\n", type.name, figure(peak.gflops), peak.basis);
  }
}

void add_rates(Device& device, Description& description, Console& console) {
  using Line = std::pair<Loop, Rate>;
  std::vector<Line> lines;
  for (const Loop& loop : loops_for(device)) {
    console.progress("measuring " + loop.name);
    const Rate& rate = lines.emplace_back(loop, measure_rate(device, loop)).second;
    description.json["rates"].push_back(
        {{"name", loop.name},
         {"unit", loop.moves_bytes ? "GB/s" : "GFLOPS"},
         {"measured", or_null(rounded(rate.measured, 5))},
         {"theoretical", or_null(rounded(loop.theoretical, 5))},
         {"clock_mhz", or_null(rounded(rate.clock_mhz, 4))},
         {"per_sm_clock", or_null(rounded(rate.per_sm_clock, 5))},
         {"theoretical_per_sm_clock", or_null(loop.theoretical_per_sm_clock)}});
  }
  Table table;
  table.result_columns = {
      column(lines, "  bare loop", kLeft, [](const Line& line) { return "  " + line.first.name; }),
      column(lines, "measured", kRight,
             [](const Line& line) { return figure(line.second.measured); }),
      column(lines, "", kLeft,
             [](const Line& line) { return line.first.moves_bytes ? "GB/s" : "GFLOPS"; }),
      column(lines, "in theory", kRight,
             [](const Line& line) { return figure(line.first.theoretical); }),
      column(lines, "MHz", kRight,
             [](const Line& line) { return shown(line.second.clock_mhz, "{:.0f}"); }),
      column(lines, "per SM per clock", kRight,
             [](const Line& line) {
               if (!line.second.per_sm_clock) return std::string("-");
               return fmt::format("{:.1f} of {}", *line.second.per_sm_clock,
                                  shown(line.first.theoretical_per_sm_clock));
             }),
  };
  // A CPU has no theory to hold its rates against.
  if (device.info().kind == DeviceKind::kCpu) table.result_columns.resize(3);
  description.text += '\n' + table_as_text(table);
}

void describe(const DeviceChoice& choice, bool measure, const Toolbox& toolbox,
              Description& description, Console& console) {
  if (choice.kind == DeviceKind::kCpu) {
    const std::unique_ptr<Device> cpu = toolbox.open(choice);
    add_facts(cpu->info(), description);
    add_peaks([&](Dtype dtype) { return cpu->peak(dtype); }, description);
    if (measure) add_rates(*cpu, description, console);
    return;
  }
  // Without opening it, so that a card that is busy, or too old to run on, is still described.
  const DeviceInfo gpu = toolbox.describe_gpu(choice.ordinal);
  add_facts(gpu, description);
  add_peaks([&](Dtype dtype) { return gpu_peak(gpu, dtype); }, description);
  if (measure) add_rates(*toolbox.open(choice), description, console);
}

}  // namespace

int device_command(const DeviceFlags& flags, const Toolbox& toolbox, Console& console) {
  Request::List names = flags.device;
  if (names.empty()) {
    const Text why_not_gpu = choose_device("auto").why_not_gpu;
    if (why_not_gpu) console.notice("Showing the CPU alone, because " + *why_not_gpu);
    names = {why_not_gpu ? "cpu" : "all,cpu"};
  }
  int exit_code = kExitOk;
  Json list = Json::array();
  for (const DeviceChoice& choice : choose_devices(names, toolbox)) {
    Description description;
    try {
      describe(choice, flags.measure, toolbox, description, console);
    } catch (const std::runtime_error& error) {
      console.error(fmt::format("device {}: {}", choice.id(), error.what()));
      exit_code = kExitNotMeasured;
    }
    if (description.text.empty()) continue;
    if (!flags.json) console.result((list.empty() ? "" : "\n") + description.text);
    list.push_back(description.json);
  }
  if (flags.json) console.result(json_text(list) + '\n');
  return exit_code;
}

}  // namespace gemmflops
