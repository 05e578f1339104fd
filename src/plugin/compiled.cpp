#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <iostream>

#include "plugin/variants.hpp"
#include "run/child_process.hpp"
#include "util/errors.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr double kLoadSeconds = 5;

std::set<std::string> loaded_libraries() {
  std::set<std::string> names;
  const auto add = [](dl_phdr_info* library, std::size_t, void* found) {
    static_cast<std::set<std::string>*>(found)->insert(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &names);
  return names;
}

/// Loads it in a child, to learn its device and to add the libraries that it needs to its digest.
std::optional<DeviceKind> inspect(Library& library) {
  const std::optional<std::string> line = ask_child(
      [&] {
        try {
          const std::set<std::string> ours = loaded_libraries();
          const DeviceKind device = device_of_plugin(library.path);
          std::set<std::string> needs = loaded_libraries();
          std::erase_if(needs, [&](const std::string& name) {
            return name == library.path || ours.contains(name);
          });
          return json_text({{"device", device}, {"needs", needs}});
        } catch (const DeviceError& error) {
          return json_text({{"error", error.what()}});
        }
      },
      kLoadSeconds);
  if (!line) return std::nullopt;
  const Json answer = Json::parse(*line);
  if (answer.contains("error")) {
    library.failure = answer.at("error").get<std::string>();
    return std::nullopt;
  }
  for (const Json& needed : answer.at("needs"))
    library.digest.add_file(needed.get<std::string>(), kMostNeededBytes);
  return answer.at("device").get<DeviceKind>();
}

Prepare prepare_of(const Library& library) {
  if (!library.failure) return prepare_from(library.path);
  return [reason = *library.failure](const Problem&, Device&) -> std::vector<Launcher> {
    throw DeviceError(reason);
  };
}

}  // namespace

Variants variants_of_library(const std::string& file) {
  Library library{std::filesystem::absolute(file)};
  library.digest.add_file(file);
  const std::optional<DeviceKind> device = inspect(library);
  if (library.failure) throw BadInput(*library.failure);
  return {device, {{{}, {std::nullopt, library.digest.text()}, prepare_of(library)}}, {}};
}

Variants variants_of_source(const Source& source, const std::vector<Combination>& combinations,
                            Scratch& scratch, Console& console) {
  if (combinations.size() > 1)
    console.notice(fmt::format("building {} combinations of {}", combinations.size(), source.file));
  std::vector<Library> libraries = compile(source, combinations, scratch);
  Text flags;
  for (const std::string& flag : source.flags) append_item(flags, flag);

  Variants variants;
  std::set<std::string> logs;
  for (Library& library : libraries) {
    if (logs.insert(library.log).second) std::cerr << library.log;
    const std::optional<DeviceKind> device = library.failure ? std::nullopt : inspect(library);
    if (!variants.device) variants.device = device;
    if (device && device != variants.device)
      library.failure = "it is for another device than the first";
    variants.all.push_back(
        {combinations[variants.all.size()], {flags, library.digest.text()}, prepare_of(library)});
  }
  if (std::ranges::all_of(libraries, [](const Library& one) { return one.failure.has_value(); }))
    throw BadInput(libraries[0].failure.value_or(""));
  variants.sources = std::ranges::find(libraries, Text(), &Library::failure)->sources;
  return variants;
}

}  // namespace gemmflops
