#include "device/nvml_cards.hpp"

#include <set>

#include "device/shared_library.hpp"

namespace gemmflops {

std::optional<int> capability_of_all_cards() {
  const SharedLibrary nvml("libnvidia-ml.so.1");
  if (!nvml.succeeds("nvmlInit_v2")) return std::nullopt;
  std::set<int> capabilities;
  unsigned count = 0;
  bool answered = nvml.succeeds("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; answered && index < count; ++index) {
    void* card = nullptr;
    int major = 0;
    int minor = 0;
    answered = nvml.succeeds("nvmlDeviceGetHandleByIndex_v2", index, &card) &&
               nvml.succeeds("nvmlDeviceGetCudaComputeCapability", card, &major, &minor);
    capabilities.insert(10 * major + minor);
  }
  nvml.succeeds("nvmlShutdown");
  return answered && capabilities.size() == 1 ? std::optional(*capabilities.begin()) : std::nullopt;
}

}  // namespace gemmflops
