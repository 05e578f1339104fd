// What each kind of plugin file gives: a variant for each combination of `--define`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugin/adapter.hpp"
#include "plugin/build.hpp"
#include "run/console.hpp"

namespace gemmflops {

struct Variant {
  Combination combination;
  Build build;
  Prepare prepare;
};

struct Variants {
  /// Empty where loading it crashed or hung: its worker will meet that again, and give it a row.
  std::optional<DeviceKind> device;
  std::vector<Variant> all;
  /// The files in which the names of `--define` are to be found.
  std::vector<std::string> sources;
};

// These throw BadInput.

Variants variants_of_library(const std::string& file);

/// One that can't be built fails when it is prepared, unless none can.
Variants variants_of_source(const Source& source, const std::vector<Combination>& combinations,
                            Scratch& scratch, Console& console);

}  // namespace gemmflops
