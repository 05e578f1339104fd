#include "report/result_tables.hpp"

#include <algorithm>

#include "core/axes.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

std::string width_in_words(const Row& row) {
  constexpr Index kNarrowestVector = 128;
  if (!row.vector_bits) return "";
  const std::string width = *row.vector_bits < kNarrowestVector
                                ? "one element at a time"
                                : fmt::format("in {}-bit vectors", *row.vector_bits);
  if (!row.peak_vector_bits) return ", " + width;
  if (*row.vector_bits >= *row.peak_vector_bits) return fmt::format(", {} as the peak is", width);
  return fmt::format(", {}, which allows {:.0f}% of a peak in {}-bit vectors", width,
                     100 * real(*row.vector_bits) / real(*row.peak_vector_bits),
                     *row.peak_vector_bits);
}

std::string place_in_words(const Row& row) {
  if (!row.fits_in) return "";
  if (*row.fits_in == "memory") return "; the matrices fit no cache";
  return fmt::format("; the matrices {}fit the {} cache",
                     row.cache == "cold" ? "start in memory and " : "", *row.fits_in);
}

std::string compute_bound(const Row& row) {
  if (row.device == "cpu" && row.processors) {
    return fmt::format("compute-bound on {}{}{}",
                       counted(static_cast<std::size_t>(*row.processors), "thread"),
                       width_in_words(row), place_in_words(row));
  }
  if (!row.clock_mhz || !row.peak_at_clock_pct || !row.peak_pct) {
    return "compute-bound, so the rest is lost to loads, waits and other instructions";
  }
  const double clock_share = *row.peak_pct / *row.peak_at_clock_pct;
  const char* verb = clock_share < 0.985 ? "fell to" : clock_share > 1.015 ? "rose to" : "held at";
  return fmt::format(
      "compute-bound; the clock {} about {:.0f} MHz; {:.0f}% of the peak at that clock", verb,
      std::round(*row.clock_mhz / 10) * 10, *row.peak_at_clock_pct);
}

Text limit_in_words(const Row& row) {
  if (row.bound == "memory" && row.gbytes_per_s && row.peak_gbytes_per_s) {
    return fmt::format(
        "memory-bound; it moves the matrices at {} GB/s, {:.0f}% of the {} GB/s bandwidth",
        figure(row.gbytes_per_s), 100 * *row.gbytes_per_s / *row.peak_gbytes_per_s,
        figure(row.peak_gbytes_per_s));
  }
  if (row.bound == "launch" && row.time_ms && row.launch_floor_ms) {
    return fmt::format(
        "launch-bound; it takes {} µs, and an empty launch {} µs; --batch puts more work "
        "in one",
        figure(*row.time_ms * 1e3), figure(*row.launch_floor_ms * 1e3));
  }
  return row.bound == "compute" ? Text(compute_bound(row)) : std::nullopt;
}

Text misalignment_in_words(const Row& row) {
  constexpr Index kAlignedBytes = 16;
  if (row.device == "cpu") return std::nullopt;
  Problem problem;
  try {
    problem = asked_case(row).problem;
  } catch (const BadInput&) {
    return std::nullopt;
  }

  Row nearest = row;
  Row padded = row;
  std::string strides;
  // Without a stride of its own, a stored row is as long as one of the sides.
  const auto align = [&](const MatrixDesc& matrix, const char* flag, Index stride,
                         Integer Row::* side) {
    const Index step = kAlignedBytes / matrix.element_bytes();
    if (matrix.stride % step == 0) return;
    if (stride > 0) {
      strides += fmt::format(" --{} {}", flag, round_up(stride, step));
      return;
    }
    nearest.*side = std::max(step, (matrix.stride + step / 2) / step * step);
    padded.*side = round_up(matrix.stride, step);
  };
  align(problem.c(), "ldc", problem.ldc, &Row::n);
  align(problem.a(), "lda", problem.lda, problem.layout.a_transposed ? &Row::m : &Row::k);
  align(problem.b(), "ldb", problem.ldb, problem.layout.b_transposed ? &Row::k : &Row::n);
  if (padded == row && strides.empty()) return std::nullopt;
  const std::string shapes =
      fmt::format("the nearest aligned shape is {}{}", shape_in_words(nearest),
                  nearest == padded ? "" : ", or " + shape_in_words(padded) + " by padding");
  return fmt::format("Its rows are misaligned (not a multiple of 16 bytes): {}.",
                     padded == row     ? "they would be aligned with" + strides
                     : strides.empty() ? shapes
                                       : shapes + ", with" + strides);
}

}  // namespace

std::vector<std::string> explain_gap(const Row& row) {
  std::vector<std::string> lines;
  const bool disturbed = row.time_is_disturbed() || row.peak_is_disturbed();
  if (const Text limit = limit_in_words(row);
      !disturbed && limit && row.peak_pct && (row.peak_pct <= 100 || row.clock_mhz)) {
    lines.push_back(fmt::format("{} reaches {:.{}f}% of peak: {}.", shown(row.kernel),
                                *row.peak_pct, *row.peak_pct < 1 ? 2 : 0, *limit));
  }
  if (const Text misalignment = misalignment_in_words(row)) lines.push_back(*misalignment);
  return lines;
}

}  // namespace gemmflops
