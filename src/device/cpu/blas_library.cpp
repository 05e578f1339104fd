#include "device/cpu/blas_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "util/text.hpp"

// Weak, so that they are null with another BLAS.
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace gemmflops {

std::string describe_blas() {
  if (openblas_get_config != nullptr && openblas_get_corename != nullptr) {
    // "OpenBLAS 0.3.21", then build options.
    std::vector<std::string_view> words = split(openblas_get_config(), ' ');
    words.resize(2);
    return fmt::format("{} {} ({} kernels)", words[0], words[1], openblas_get_corename());
  }
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "sgemm_"), &library) == 0) return "BLAS";
  std::error_code ignored;
  return std::filesystem::weakly_canonical(library.dli_fname, ignored).filename();
}

void set_blas_threads(int threads) {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(threads);
}

}  // namespace gemmflops
