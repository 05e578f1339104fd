#pragma once

#include <filesystem>

#include "plan/request.hpp"

namespace gemmflops {

/// Flags in a JSON file. A run without `--config` is a suite with nothing in it.
struct Suite {
  /// As `--config` gave it.
  std::string name;
  std::optional<std::string> description;
  Request common;
  /// Each has only what it gives itself.
  std::vector<Request> cases;
  /// Its bf16 is only there to load the tensor cores, so a card that has none for it runs fp16.
  Request::Switch fp16_fallback;

  /// Without a list of cases, the common part is the only one.
  [[nodiscard]] std::size_t size() const { return cases.empty() ? 1 : cases.size(); }
  [[nodiscard]] Request request(std::size_t index, const Request& flags) const {
    return (cases.empty() ? common : common.overridden_by(cases[index])).overridden_by(flags);
  }
};

// These throw BadInput with the place and the cause.

/// A file or, if there is none of that name, a shipped suite.
Suite load_suite(const std::string& name);

/// Shape files are looked for in `folder`.
Suite parse_suite(std::string_view text, const std::filesystem::path& folder);

/// "cliffs, dtypes, ..."
std::string shipped_suite_names();

}  // namespace gemmflops
