#ifdef __x86_64__
#include "device/cpu/amx.hpp"

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace gemmflops::amx {
namespace {

/// As ldtilecfg reads it.
struct alignas(64) Configuration {
  std::uint8_t palette = 1;
  std::array<std::uint8_t, 15> reserved{};
  std::array<std::uint16_t, 16> row_bytes{};
  std::array<std::uint8_t, 16> rows{};
};

constexpr Configuration kEightFullTiles = [] {
  Configuration configuration;
  for (std::size_t tile = 0; tile < 8; ++tile) {
    configuration.row_bytes[tile] = kRowBytes;
    configuration.rows[tile] = kRows;
  }
  return configuration;
}();

bool has_tiles_for_bf16_and_int8() {
  constexpr unsigned kBf16TilesAndInt8 = 1U << 22 | 1U << 24 | 1U << 25;
  unsigned ignored = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &ignored, &ignored, &ignored, &features) != 0 &&
         (features & kBf16TilesAndInt8) == kBf16TilesAndInt8;
}

}  // namespace

bool is_permitted() {
  constexpr long kRequestPermission = 0x1023;
  constexpr long kTileData = 18;
  static const bool kPermitted =
      has_tiles_for_bf16_and_int8() && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return kPermitted;
}

Tiles::Tiles() { asm volatile("ldtilecfg %0" : : "m"(kEightFullTiles)); }

Tiles::~Tiles() { asm volatile("tilerelease"); }

}  // namespace gemmflops::amx
#endif
