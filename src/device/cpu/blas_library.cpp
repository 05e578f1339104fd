// Whichever BLAS was linked. OpenBLAS's own functions are looked up at run time.
#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "device/cpu/cpu_device.hpp"
#include "util/text.hpp"

// Weak, so that they are null with another BLAS.
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void openblas_set_num_threads(int);
}

namespace gemmflops {

std::string CpuDevice::open_blas(int threads) {
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(threads);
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

}  // namespace gemmflops
