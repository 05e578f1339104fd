#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/row.hpp"
#include "plugin/defines.hpp"
#include "plugin/digest.hpp"
#include "plugin/tools.hpp"

namespace gemmflops {

struct Library {
  std::string path;
  /// Not of a compiled library itself, which holds the names of temporary files.
  Digest digest = {};
  /// Why there is no library, in one line.
  Text failure = {};
  /// All that the compiler printed.
  std::string log = {};
  /// The source and its headers.
  std::vector<std::string> sources = {};
};

struct Source {
  std::string file;
  bool is_cuda = false;
  /// Of `--plugin-flag`.
  std::vector<std::string> flags;
  /// For CUDA: compute capabilities, or none for nvcc's default.
  std::set<int> capabilities;
};

/// A library for each combination, compiled on all cores. Throws BadInput if the compiler won't
/// start.
std::vector<Library> compile(const Source& source, const std::vector<Combination>& combinations,
                             Scratch& scratch);

}  // namespace gemmflops
