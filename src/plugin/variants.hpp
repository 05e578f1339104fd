// What each kind of plugin file gives: a variant for each combination of `--define`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugin/adapter.hpp"
#include "plugin/build.hpp"
#include "run/console.hpp"

namespace gemmflops {

/// Of each file that a plugin loads, for its digest. A vendor's library can take a gigabyte, and
/// its beginning has its build ID.
inline constexpr std::size_t kMostNeededBytes = std::size_t{32} << 20;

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
  /// In a worker. Only what brings a cuBLAS of its own has one.
  std::function<void()> before_opening_gpu = nullptr;
};

// These throw BadInput.

Variants variants_of_library(const std::string& file);

/// One that can't be built fails when it is prepared, unless none can.
Variants variants_of_source(const Source& source, const std::vector<Combination>& combinations,
                            Scratch& scratch, Console& console);

/// Importing it, and its first launch on each problem, may each take `compile_seconds`.
Variants variants_of_python(const std::string& file, const std::vector<Combination>& combinations,
                            double compile_seconds, Scratch& scratch);

}  // namespace gemmflops
