#include "run/cublas_choice.hpp"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "device/cublas_loader.hpp"
#include "run/child_process.hpp"
#include "util/errors.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

/// It is half a gigabyte, and may come over a network.
constexpr double kLoadSeconds = 120;

fs::path library_in(const fs::path& folder) {
  // A toolkit's folders, and those that `pip install --target` makes for versions 13 and 12.
  for (const char* within : {"", "lib64", "lib", "nvidia/cu13/lib", "nvidia/cublas/lib"}) {
    std::map<fs::path, std::string> found;  // By what their links lead to.
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(folder / within, ignored)) {
      if (!entry.filename().string().starts_with("libcublasLt.so") ||
          !fs::is_regular_file(entry, ignored))
        continue;
      // The longest name: a bare libcublas.so may be missing beside a bare libcublasLt.so.
      std::string& name = found[fs::canonical(entry)];
      name = std::max(name, entry.string());
    }
    if (found.size() == 1) return found.begin()->second;
    if (found.empty()) continue;
    throw BadInput(fmt::format("it holds several; name one of {}",
                               fmt::join(std::views::values(found), ", ")));
  }
  throw BadInput("that folder holds no libcublasLt.so");
}

}  // namespace

CublasChoice choose_cublas(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) throw BadInput("there is no such file or folder");
  const fs::path file = fs::is_directory(path, ignored) ? library_in(path) : fs::path(path);
  if (!fs::is_regular_file(file, ignored)) throw BadInput("it is neither a file nor a folder");
  use_cublas_file(file);
  const std::optional<std::string> line = ask_child(
      [] {
        try {
          cublas_symbol("cublasLtMatmul");
          return json_text({{"version", cublas_version()}});
        } catch (const Unsupported& error) {
          return json_text({{"error", error.what()}});
        }
      },
      kLoadSeconds);
  const Json answer = line ? Json::parse(*line) : Json{{"error", "loading it crashed or hung"}};
  if (answer.contains("error"))
    throw BadInput("no usable cuBLASLt: " + answer.at("error").get<std::string>());
  return {file, answer.at("version").get<std::string>()};
}

}  // namespace gemmflops
