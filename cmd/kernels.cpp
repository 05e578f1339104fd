#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/commands.hpp"
#include "run/placement.hpp"
#include "util/errors.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

struct Layouts {
  std::string dtype;
  std::vector<std::string> layouts;
};

/// A CPU's library says only when asked what it has for this CPU, and asking costs little there.
bool takes(const Kernel& kernel, const Problem& problem, Device& device) try {
  if (kernel.support.refusal(problem, device.info())) return false;
  return kernel.device == DeviceKind::kGpu || !kernel.prepare(problem, device).empty();
} catch (const Unsupported&) {
  return false;
}

/// What a kernel takes at an aligned size. Rules about other sizes show as a row's reason.
std::vector<Layouts> support_of(const Kernel& kernel, Device& device) {
  constexpr Index kAligned = 1024;
  std::vector<Layouts> supported;
  for (const DtypeInfo& dtype : kDtypes) {
    Layouts support{std::string(dtype.name), {}};
    for (std::size_t i = 0; i < kLayoutNames.size(); ++i) {
      const Problem problem{dtype.dtype, layout_at(i), kAligned, kAligned, kAligned};
      if (takes(kernel, problem, device)) {
        support.layouts.emplace_back(kLayoutNames.at(i));
      }
    }
    if (!support.layouts.empty()) supported.push_back(support);
  }
  return supported;
}

std::string in_words(const std::vector<Layouts>& supported) {
  std::vector<std::string> words;
  bool all = supported.size() == kDtypes.size();
  for (const Layouts& support : supported) {
    const bool every_layout = support.layouts.size() == kLayoutNames.size();
    all = all && every_layout;
    words.push_back(support.dtype +
                    (every_layout ? "" : fmt::format(" ({})", fmt::join(support.layouts, " "))));
  }
  if (words.empty()) return "nothing on this device";
  return all ? "every dtype" : fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

int kernels_command(const KernelsFlags& flags, const Toolbox& toolbox, Console& console) {
  const DeviceChoice choice = choose_device(flags.device);
  if (choice.why_not_gpu) console.notice("Listing for the CPU, because " + *choice.why_not_gpu);
  const std::unique_ptr<Device> opened = toolbox.open(choice);
  const DeviceInfo& device = opened->info();

  Json list = Json::array();
  std::string text = fmt::format("Kernels on {} (--device {})\n\n", device.name, device.id);
  std::vector<std::string> elsewhere;
  for (const Kernel& kernel : toolbox.kernels) {
    const bool here = kernel.device == device.kind;
    const std::vector<Layouts> supported =
        here ? support_of(kernel, *opened) : std::vector<Layouts>{};
    Json supports = Json::object();
    for (const Layouts& support : supported) supports[support.dtype] = support.layouts;
    list.push_back({{"name", kernel.name},
                    {"on", kernel.device == DeviceKind::kGpu ? "gpu" : "cpu"},
                    {"idea", kernel.idea},
                    {"supports", supports},
                    {"candidates_from",
                     kernel.candidates_from.empty() ? Json() : Json(kernel.candidates_from)}});
    if (here) {
      text += fmt::format("{:13}{}\n{:13}takes {}\n", kernel.name, kernel.idea, "",
                          in_words(supported));
      if (!kernel.candidates_from.empty()) {
        text += fmt::format("{0:13}{1}:N is one of {2}'s candidates, and {1}:all each\n", "",
                            kernel.name, kernel.candidates_from);
      }
    } else {
      elsewhere.push_back(kernel.name);
    }
  }
  text += "\nvendor is the device's library, and vendor-best the most that its libraries can do.\n";
  text += fmt::format("\nOn {}: {}\n", device.kind == DeviceKind::kGpu ? "the CPU" : "a GPU",
                      fmt::join(elsewhere, ", "));
  console.result(flags.json ? json_text(list) + '\n' : text);
  return kExitOk;
}

}  // namespace gemmflops
