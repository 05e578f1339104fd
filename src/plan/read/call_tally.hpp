// A log can be gigabytes of a few products, so only the distinct ones are kept.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "plan/read/shape_list.hpp"

namespace gemmflops {

struct Call {
  /// In our row-major terms.
  Problem problem;
  /// What the call has, and the problem lacks: "a fused EPILOGUE_DGELU".
  std::vector<std::string> extras;
};

/// Gives nothing for what is not a product. Throws Unsupported for a type that we have nothing
/// like, and BadInput for a product that is damaged.
using ReadCall = std::function<std::optional<Call>()>;

class CallTally {
 public:
  /// The unit of the places that `take` is given: "line".
  explicit CallTally(const char* unit) : unit_(unit) {}

  void take(std::size_t place, Index repeats, const ReadCall& read);

  /// Throws BadInput with `if_none` if there was no product at all.
  ShapeList finish(const std::string& if_none);

 private:
  void add(const Call& call, Index repeats);

  using Key = std::tuple<std::array<Index, 8>, double, double, Dtype, std::string_view,
                         std::string_view, std::optional<Scalar>, Scale>;

  const char* unit_;
  ShapeList list_;
  std::map<Key, std::size_t> positions_;
  std::map<std::size_t, std::set<std::string>> extras_;
  std::size_t calls_ = 0;
  std::size_t foreign_calls_ = 0;
  std::set<std::string> foreign_types_;
  std::size_t damaged_calls_ = 0;
  std::string first_damage_;
};

/// Tallies what `read` makes of each line, and then of an empty one. A number in front of a line,
/// as `uniq -c` writes it, is its repeats.
ShapeList tally_lines(const NextChunk& next_chunk,
                      const std::function<std::optional<Call>(std::string_view line)>& read);

}  // namespace gemmflops
