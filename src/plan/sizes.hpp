#pragma once

#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmflops {

/// The most cases that one run may have.
inline constexpr Index kMaxCases = 1'000'000;

struct Shape {
  Index m;
  Index n;
  Index k;
};

// These throw BadInput with the cause. The caller adds which flag it was.

/// `4096` or `4k`.
Index parse_size(std::string_view text);

/// A list of sizes and ranges: `512,1000`, `256:8192:x2`, `1024:4096:128`, `1:9`.
std::vector<Index> parse_sizes(std::string_view text);

/// `MxNxK`.
Shape parse_shape(std::string_view text);

/// Refuses more than kMaxCases.
void require_within_case_limit(double cases);

/// Whether a valid list, such as `8,192`, may well be one size with a thousands separator.
bool resembles_grouped_number(std::string_view text);

}  // namespace gemmflops
