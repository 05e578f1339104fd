#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmflops {

std::optional<std::string> host_name();

/// Something outside the flags that changes the arithmetic or the timing.
struct Influence {
  std::string setting;
  std::string_view effect;
};

/// The influences on this process, sorted by setting.
std::vector<Influence> influences();

}  // namespace gemmflops
