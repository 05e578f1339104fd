#include "device/cublas_loader.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <string_view>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

/// The first with all the calls that we make.
constexpr std::size_t kOldestMajor = 12;

fs::path& lt_file() {
  static fs::path file = fmt::format("libcublasLt.so.{}", GEMMFLOPS_CUDA_VERSION / 1000);
  return file;
}

class Library {
 public:
  // Never unloaded: it has handlers that run at exit.
  explicit Library(const fs::path& file) : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ != nullptr) return;
    failure_ = file.is_absolute()
                   ? dlerror()
                   : file.string() + " won't load; install cuBLAS, or name it with --cublas";
  }

  [[nodiscard]] void* symbol(const char* name) const {
    if (handle_ == nullptr) throw Unsupported(failure_);
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw Unsupported(dlerror());
    return symbol;
  }

 private:
  void* handle_;
  std::string failure_;
};

/// The one beside cuBLASLt, as the two must be of one release.
const Library& classic() {
  static const Library kClassic(lt_file().parent_path() / replace_all(lt_file().filename().string(),
                                                                      "libcublasLt", "libcublas"));
  return kClassic;
}

}  // namespace

void use_cublas_file(const fs::path& file) { lt_file() = fs::absolute(file); }

void* cublas_symbol(const char* name) {
  static const Library kLt(lt_file());
  // At once, or a plugin that links cuBLAS would bring in that of another release.
  if (lt_file().is_absolute()) classic();
  return (std::string_view(name).starts_with("cublasLt") ? kLt : classic()).symbol(name);
}

std::string cublas_version() {
  const std::size_t number =
      reinterpret_cast<std::size_t (*)()>(cublas_symbol("cublasLtGetVersion"))();
  std::string version =
      fmt::format("cuBLASLt {}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  if (number / 10000 < kOldestMajor)
    throw Unsupported(fmt::format("it is {}, and gemmflops needs {}", version, kOldestMajor));
  return version;
}

}  // namespace gemmflops
