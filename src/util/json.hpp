#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace gemmflops {

using Json = nlohmann::ordered_json;

/// Strict JSON on one line. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace gemmflops
