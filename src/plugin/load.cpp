#include "plugin/load.hpp"

#include "kernels/vendor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/values.hpp"
#include "plugin/variants.hpp"
#include "run/placement.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

std::set<int> capabilities_of(const std::vector<DeviceChoice>& devices, const Toolbox& toolbox) {
  std::set<int> capabilities;
  for (const DeviceChoice& device : devices) {
    if (device.kind == DeviceKind::kGpu) capabilities.insert(gpu_capability(device, toolbox));
  }
  capabilities.erase(0);
  return capabilities;
}

/// The file's name without its extension or, if that is taken, with it.
std::string name_for(const fs::path& file, const std::set<std::string>& taken,
                     const Toolbox& toolbox) {
  for (const std::string name : {file.stem(), file.filename(), file}) {
    const bool built_in = name == "all" || std::ranges::count(kVendorNames, name) > 0 ||
                          find_kernel(toolbox.kernels, name, DeviceKind::kGpu) != nullptr ||
                          find_kernel(toolbox.kernels, name, DeviceKind::kCpu) != nullptr;
    if (built_in || taken.contains(name)) continue;
    if (!is_utf8(name)) throw BadInput("its name is not UTF-8, which result files are; rename it");
    return name;
  }
  throw BadInput("it is named more than once");
}

void warn_of_unused_names(const std::string& file, const Variants& variants, Console& console) {
  for (const Define& define : variants.all.at(0).combination) {
    const auto mentions = [&](const std::string& source) {
      return text_of(source).find(define.name) != std::string::npos;
    };
    if (std::ranges::any_of(variants.sources, mentions)) continue;
    console.warning(fmt::format(
        "--define {0}: {1} never mentions {0}, so its values change nothing", define.name, file));
  }
}

}  // namespace

Toolbox Plugins::added_to(Toolbox toolbox) const {
  toolbox.kernels.insert(toolbox.kernels.end(), kernels.begin(), kernels.end());
  if (!before_opening_gpu) return toolbox;
  toolbox.open = [open = toolbox.open, before = before_opening_gpu](const DeviceChoice& device) {
    if (device.kind == DeviceKind::kGpu) before();
    return open(device);
  };
  return toolbox;
}

Plugins load_plugins(const PluginFlags& flags, const std::vector<DeviceChoice>& devices,
                     const Toolbox& toolbox, Scratch& scratch, Console& console) {
  const std::vector<Combination> combinations = combinations_of(flags.defines);
  const double compile_seconds =
      parse_flag("max-compile-time", flags.max_compile_time, parse_seconds);
  const auto variants_of = [&](const fs::path& file) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) throw BadInput("there is no such file");
    const std::string extension = lower_case(file.extension().string());
    if (extension == ".py") return variants_of_python(file, combinations, compile_seconds, scratch);
    const bool is_cuda = extension == ".cu";
    if (is_cuda || extension == ".cpp" || extension == ".cc" || extension == ".cxx") {
      Source source{file, is_cuda, flags.compiler_flags, {}};
      if (is_cuda) source.capabilities = capabilities_of(devices, toolbox);
      Variants variants = variants_of_source(source, combinations, scratch, console);
      if (!variants.device) variants.device = is_cuda ? DeviceKind::kGpu : DeviceKind::kCpu;
      return variants;
    }
    if ((file.filename().string() + '.').find(".so.") == std::string::npos)
      throw BadInput("a plugin is a .cu, .cpp, .py or .so file");
    return variants_of_library(file);
  };

  Plugins plugins;
  std::map<DeviceKind, std::set<std::string>> names;
  bool defined = false;
  for (const std::string& file : flags.files) {
    blaming("--plugin " + file, [&] {
      const Variants variants = variants_of(file);
      warn_of_unused_names(file, variants, console);
      const DeviceKind device = variants.device.value_or(devices.at(0).kind);
      const std::string stem = name_for(file, names[device], toolbox);
      names[device].insert(stem);
      if (variants.before_opening_gpu) plugins.before_opening_gpu = variants.before_opening_gpu;
      for (const auto& [combination, build, prepare] : variants.all) {
        const std::string name = stem + suffix_of(combination);
        // What it takes is known once it is loaded, which may crash and so is left to `prepare`.
        plugins.kernels.push_back({name, device, "a plugin", Support::everything(), prepare, true});
        plugins.builds[device][name] = {build.flags, build.digest, file};
        defined |= !combination.empty();
      }
    });
  }
  if (!flags.defines.empty() && !defined)
    throw BadInput("--define needs a plugin's source; add --plugin FILE.cu, .cpp or .py");
  return plugins;
}

}  // namespace gemmflops
