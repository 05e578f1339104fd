#include "device/remedies.hpp"

#include <fmt/format.h>

#include "device/device_info.hpp"

namespace gemmflops {

std::string explain_failure_to_open(std::string message, int built_cuda, int driver_cuda) {
  const auto has = [&](const char* error) { return message.find(error) != std::string::npos; };
  constexpr const char* kRebuild =
      "rebuild for the card's compute capability, as with -DCMAKE_CUDA_ARCHITECTURES=120 for 12.0";
  if (has("cudaErrorUnsupportedPtxVersion")) {
    return fmt::format(
        "this build has only PTX for the card, from CUDA {}, and the driver compiles that of CUDA "
        "{} at most; update the driver, or {}",
        cuda_version_in_words(built_cuda), cuda_version_in_words(driver_cuda), kRebuild);
  }
  if (has("cudaErrorNoKernelImageForDevice"))
    return fmt::format("this build is for other cards; {}", kRebuild);
  return message;
}

std::string explain_failure_to_run(std::string message) {
  if (message.find("cudaErrorLaunchTimeout") == std::string::npos) return message;
  return message +
         ": the display's watchdog ends long launches on this card; use --max-time 1s, a smaller "
         "case, or a card without a display";
}

}  // namespace gemmflops
