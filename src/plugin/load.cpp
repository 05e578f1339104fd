#include "plugin/load.hpp"

#include <link.h>

#include <algorithm>

#include "run/child_process.hpp"
#include "run/placement.hpp"
#include "util/errors.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr double kLoadSeconds = 5;
/// A vendor's library can take a gigabyte. Its beginning has its build ID.
constexpr std::size_t kMostNeededBytes = std::size_t{32} << 20;

std::set<int> capabilities_of(const std::vector<DeviceChoice>& devices, const Toolbox& toolbox) {
  std::set<int> capabilities;
  for (const DeviceChoice& device : devices) {
    if (device.kind == DeviceKind::kGpu) capabilities.insert(gpu_capability(device, toolbox));
  }
  capabilities.erase(0);
  return capabilities;
}

std::set<std::string> loaded_libraries() {
  std::set<std::string> names;
  const auto add = [](dl_phdr_info* library, std::size_t, void* found) {
    static_cast<std::set<std::string>*>(found)->insert(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

struct Inspection {
  DeviceKind device;
  /// The other libraries that loading it brought in.
  std::set<std::string> needs;
};

/// Empty for a library that crashes or hangs as it loads: its worker will meet that again, and give
/// it a row.
std::optional<Inspection> inspect(const std::string& library) {
  const std::optional<std::string> line = ask_child(
      [&] {
        try {
          const std::set<std::string> ours = loaded_libraries();
          const DeviceKind device = device_of_plugin(library);
          std::set<std::string> needs = loaded_libraries();
          std::erase_if(needs, [&](const std::string& name) {
            return name == library || ours.contains(name);
          });
          return json_text({{"device", device}, {"needs", needs}});
        } catch (const DeviceError& error) {
          return json_text({{"error", error.what()}});
        }
      },
      kLoadSeconds);
  if (!line) return std::nullopt;
  const Json answer = Json::parse(*line);
  if (answer.contains("error")) throw BadInput(answer.at("error").get<std::string>());
  return Inspection{answer.at("device").get<DeviceKind>(),
                    answer.at("needs").get<std::set<std::string>>()};
}

/// The file's name without its extension or, if that is taken, with it.
std::string name_for(const fs::path& file, DeviceKind device, const std::vector<Kernel>& plugins,
                     const Toolbox& toolbox) {
  for (const std::string name : {file.stem(), file.filename(), file}) {
    const bool built_in = name == "all" ||
                          find_kernel(toolbox.kernels, name, DeviceKind::kGpu) != nullptr ||
                          find_kernel(toolbox.kernels, name, DeviceKind::kCpu) != nullptr;
    if (built_in || find_kernel(plugins, name, device) != nullptr) continue;
    if (!is_utf8(name)) throw BadInput("its name is not UTF-8, which result files are; rename it");
    return name;
  }
  throw BadInput("it is named more than once");
}

}  // namespace

Plugins load_plugins(const std::vector<std::string>& files, PluginBuild& build,
                     const std::vector<DeviceChoice>& devices, const Toolbox& toolbox) {
  Plugins plugins;
  for (const std::string& file : files) {
    blaming("--plugin " + file, [&] {
      std::error_code ignored;
      if (!fs::is_regular_file(file, ignored)) throw BadInput("there is no such file");
      const std::string extension = lower_case(fs::path(file).extension().string());
      Library library{fs::absolute(file)};
      DeviceKind likely = devices.at(0).kind;
      if (extension == ".cu") {
        library = build.compile_cuda(file, capabilities_of(devices, toolbox));
        likely = DeviceKind::kGpu;
      } else if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") {
        library = build.compile_cpp(file);
        likely = DeviceKind::kCpu;
      } else if ((fs::path(file).filename().string() + '.').find(".so.") == std::string::npos) {
        throw BadInput("a plugin is a .cu, .cpp or .so file");
      } else {
        library.digest.add_file(file);
      }
      const auto [device, needs] = inspect(library.path).value_or(Inspection{likely, {}});
      for (const std::string& needed : needs) library.digest.add_file(needed, kMostNeededBytes);
      const std::string name = name_for(file, device, plugins.kernels, toolbox);
      plugins.kernels.push_back(plugin_kernel(name, device, library.path));
      plugins.builds[device][name] = {library.flags, library.digest.text()};
    });
  }
  return plugins;
}

}  // namespace gemmflops
