#include "plugin/load.hpp"

#include <algorithm>

#include "run/child_process.hpp"
#include "run/placement.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr double kLoadSeconds = 5;

std::set<int> capabilities_of(const std::vector<DeviceChoice>& devices, const Toolbox& toolbox) {
  std::set<int> capabilities;
  for (const DeviceChoice& device : devices) {
    if (device.kind == DeviceKind::kGpu) capabilities.insert(gpu_capability(device, toolbox));
  }
  capabilities.erase(0);
  return capabilities;
}

/// Empty for a library that crashes or hangs as it loads: its worker will meet that again, and give
/// it a row.
std::optional<DeviceKind> inspect(const std::string& library) {
  const std::optional<std::string> answer = ask_child(
      [&]() -> std::string {
        try {
          return device_of_plugin(library) == DeviceKind::kCpu ? "cpu" : "gpu";
        } catch (const DeviceError& error) {
          return error.what();
        }
      },
      kLoadSeconds);
  if (!answer) return std::nullopt;
  if (answer != "cpu" && answer != "gpu") throw BadInput(*answer);
  return answer == "cpu" ? DeviceKind::kCpu : DeviceKind::kGpu;
}

/// The file's name without its extension or, if that is taken, with it.
std::string name_for(const fs::path& file, DeviceKind device, const std::vector<Kernel>& plugins,
                     const Toolbox& toolbox) {
  for (const std::string name : {file.stem(), file.filename(), file}) {
    const bool built_in =
        name == "all" || std::ranges::count(toolbox.kernels, name, &Kernel::name) > 0;
    if (built_in || find_kernel(plugins, name, device) != nullptr) continue;
    if (!is_utf8(name)) throw BadInput("its name is not UTF-8, which result files are; rename it");
    return name;
  }
  throw BadInput("it is named more than once");
}

}  // namespace

std::vector<Kernel> load_plugins(const std::vector<std::string>& files, PluginBuild& build,
                                 const std::vector<DeviceChoice>& devices, const Toolbox& toolbox) {
  std::vector<Kernel> plugins;
  for (const std::string& file : files) {
    blaming("--plugin " + file, [&] {
      std::error_code ignored;
      if (!fs::is_regular_file(file, ignored)) throw BadInput("there is no such file");
      const std::string extension = lower_case(fs::path(file).extension().string());
      std::string library = fs::absolute(file);
      DeviceKind likely = devices.at(0).kind;
      if (extension == ".cu") {
        library = build.compile_cuda(file, capabilities_of(devices, toolbox));
        likely = DeviceKind::kGpu;
      } else if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") {
        library = build.compile_cpp(file);
        likely = DeviceKind::kCpu;
      } else if ((fs::path(file).filename().string() + '.').find(".so.") == std::string::npos) {
        throw BadInput("a plugin is a .cu, .cpp or .so file");
      }
      const DeviceKind device = inspect(library).value_or(likely);
      plugins.push_back(plugin_kernel(name_for(file, device, plugins, toolbox), device, library));
    });
  }
  return plugins;
}

}  // namespace gemmflops
