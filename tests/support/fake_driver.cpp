// A driver too old for any build of ours, whose NVML knows two cards. The second refuses queries,
// as a MIG slice does. Each process that asks for its version adds its number to $FAKE_DRIVER_LOG.
// With $FAKE_DEFAULT_LIMIT_W, the first card was built for that power, and is held by its cap.
// $FAKE_MAJORS has a digit for each card's compute capability.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

namespace {

constexpr int kNoPermission = 4;
constexpr int kNotFound = 6;
int cards[2];

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int cuDriverGetVersion(int* version) {
  if (const char* log = std::getenv("FAKE_DRIVER_LOG"))
    std::ofstream(log, std::ios::app) << getpid() << '\n';
  *version = 11040;
  return 0;
}

int nvmlInit_v2() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  std::strncpy(version, "470.57.02", length);
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** card) {
  const std::string_view pci = address;
  if (pci != "0000:01:00.0" && pci != "0000:00:00.0") return kNotFound;
  *card = &cards[pci == "0000:01:00.0" ? 0 : 1];
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** card) {
  *card = &cards[index];
  return 0;
}

int nvmlDeviceGetCudaComputeCapability(void* card, int* major, int* minor) {
  const char* digits = std::getenv("FAKE_MAJORS");
  if (digits == nullptr) return kNoPermission;
  *major = digits[card == &cards[0] ? 0 : 1] - '0';
  *minor = 0;
  return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void* card, unsigned* milliwatts) {
  if (card != &cards[0]) return kNoPermission;
  *milliwatts = 350000;
  return 0;
}

int nvmlDeviceGetPowerManagementDefaultLimit(void* card, unsigned* milliwatts) {
  const char* watts = std::getenv("FAKE_DEFAULT_LIMIT_W");
  if (card != &cards[0] || watts == nullptr) return kNoPermission;
  *milliwatts = 1000 * static_cast<unsigned>(std::stoul(watts));
  return 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(void* card, std::uint64_t* reasons) {
  if (card != &cards[0] || std::getenv("FAKE_DEFAULT_LIMIT_W") == nullptr) return kNoPermission;
  *reasons = 4;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
