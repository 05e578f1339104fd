// One operator in a PyTorch profiler trace.
#pragma once

#include <optional>
#include <string_view>

#include "plan/read/call_tally.hpp"
#include "util/json.hpp"

namespace gemmflops {

/// Such as "aten::mm". Wrappers, such as aten::linear, are not.
bool is_torch_product(std::string_view name);

/// `args` has the event's lists, such as "Input Dims". Empty for a product without elements. Throws
/// as a ReadCall does.
std::optional<Call> parse_torch_product(std::string_view name, const Json& args);

}  // namespace gemmflops
