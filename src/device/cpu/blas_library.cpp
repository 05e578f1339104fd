#include "device/cpu/blas_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>

#include "util/text.hpp"

// Weak, so that they are null with another BLAS.
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] char* openblas_get_corename();
[[gnu::weak]] void openblas_set_num_threads(int);
[[gnu::weak]] int openblas_get_num_threads();
}

namespace gemmflops {
namespace {

/// `own`, and the CPUs that OMP_PROC_BIND or OMP_PLACES have dealt out to other threads.
cpu_set_t with_openmp_places(cpu_set_t own) {
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(static_cast<std::size_t>(cpu), &own);
  }
  return own;
}

}  // namespace

std::string blas_name() {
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

int start_blas_threads(int threads) {
  if (openblas_set_num_threads == nullptr || openblas_get_num_threads == nullptr) return threads;
  // New threads inherit this one's CPUs, and OpenMP may have bound it to one.
  cpu_set_t own;
  const bool is_known = sched_getaffinity(0, sizeof own, &own) == 0;
  if (is_known) {
    const cpu_set_t all = with_openmp_places(own);
    sched_setaffinity(0, sizeof all, &all);
  }
  openblas_set_num_threads(threads);
  if (is_known) sched_setaffinity(0, sizeof own, &own);
  return openblas_get_num_threads();
}

std::optional<int> blas_vector_bits() {
  constexpr std::pair<std::string_view, int> kFamilies[] = {
      {"prescott", 128},    {"core2", 128},          {"nehalem", 128}, {"barcelona", 128},
      {"sandybridge", 256}, {"haswell", 256},        {"zen", 256},     {"skylakex", 512},
      {"cooperlake", 512},  {"sapphirerapids", 512}, {"armv8", 128},   {"neoversen1", 128}};
  if (openblas_get_corename == nullptr) return std::nullopt;
  for (const auto& [family, bits] : kFamilies) {
    if (lower_case(openblas_get_corename()) == family) return bits;
  }
  return std::nullopt;
}

}  // namespace gemmflops
