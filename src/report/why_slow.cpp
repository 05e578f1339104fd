#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "report/result_tables.hpp"

namespace gemmflops {
namespace {

/// At this share of the baseline's speed, or without one of the peak, there is little to explain.
constexpr double kCloseToBaseline = 0.9;
constexpr double kCloseToPeakPct = 70;
/// A kernel that keeps more of the SMs' time than this has lost too little there to blame that.
constexpr double kFullEnough = 0.8;
/// The busy SMs must reach this much of their peak for the idle ones to be the larger loss.
constexpr double kBusyEnoughPct = 40;

/// Of the SMs' time, were all blocks equally long. Blocks that share an SM share its arithmetic
/// too, so this goes by rounds of one block an SM, and not by waves.
double busy_share(Index blocks, Index sms) { return real(blocks) / real(round_up(blocks, sms)); }

std::string launch_in_words(const Row& row, Index blocks, Index sms) {
  std::string words =
      row.launches == 1
          ? "It launches " + row.function.value_or("one kernel")
          : fmt::format("It launches {} kernels; the one with the most registers is {}",
                        shown(row.launches), row.function.value_or("launched"));
  words += fmt::format(
      " on a grid of {} blocks of {} threads, with {} registers and {} bytes of local memory a "
      "thread, and {} of shared memory a block.",
      shown(row.grid), shown(row.block), shown(row.registers), shown(row.local_bytes),
      bytes_in_words(real(row.shared_bytes.value_or(0))));
  const Index each = row.blocks_per_sm.value_or(0);
  if (each < 1 || each > kMaxExtent / sms) return words;
  const Index wave = each * sms;
  const Index last = (blocks - 1) % wave + 1;
  return words + fmt::format(" An SM holds {} ({}% occupancy), which makes {}, {} {:.0f}% full.",
                             counted(static_cast<std::size_t>(each), "block"),
                             shown(row.occupancy_pct, "{:.0f}"),
                             counted(static_cast<std::size_t>((blocks - 1) / wave + 1), "wave"),
                             blocks > wave ? "the last" : "which is",
                             100 * real(last) / real(wave));
}

Text likeliest_limit(const Row& row, Index blocks, Index sms) {
  // Without their times, one of several kernels can't be blamed.
  const bool alone = row.launches == 1;
  const double share = alone ? busy_share(blocks, sms) : 1;
  const double plain = row.plain_peak_gflops.value_or(0);
  if (row.peak_source != "user" && row.peak_gflops > 1.5 * plain && row.gflops <= share * plain) {
    return fmt::format(
        "it may not be using the tensor cores, as the plain cores could reach its speed (their "
        "peak "
        "is {} GFLOPS)",
        figure(plain));
  }
  if (!alone) return std::nullopt;
  if (share <= kFullEnough && row.peak_pct >= kBusyEnoughPct * share) {
    return fmt::format(
        "{}: {} on {} SMs leave {:.0f}% of their time idle; try smaller tiles, or split-K",
        blocks < sms ? "too few blocks" : "wave quantisation",
        counted(static_cast<std::size_t>(blocks), "block"), sms, 100 * (1 - share));
  }
  if (row.local_bytes > 0) {
    return "local memory, which holds spilled registers and arrays with a variable index; try a "
           "smaller tile for each thread";
  }
  return std::nullopt;
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,:/").find(char(letter)) != std::string_view::npos;
  };
  return std::ranges::all_of(word, is_plain) ? word : '\'' + replace_all(word, "'", "'\\''") + '\'';
}

std::vector<std::string> profiling_command(const Row& row) {
  std::vector<std::string> parts{"ncu --set full"};
  const auto add = [&](std::string_view flag, std::string_view value) {
    parts.push_back(std::string(flag) + for_shell(one_line(value)));
  };
  if (row.function) add("-k ", "regex:" + *row.function);
  add("gemmflops --once --plugin=", row.plugin_file.value_or(""));
  if (const std::string name = row.kernel.value_or(""); swept_plugin(row)) {
    const std::size_t first = name.rfind('[') + 1;
    for (const std::string_view define :
         split(std::string_view(name).substr(first, name.size() - 1 - first), ','))
      add("--define ", define);
  }
  if (row.plugin_flags) {
    for (const std::string_view flag : split(*row.plugin_flags, ';')) add("--plugin-flag=", flag);
  }
  if (row.device != "0") add("--device ", row.device.value_or(""));
  for (const Axis& axis : axes()) {
    if (axis.role != Axis::kLabel && !axis.has_default_in(row) && !axis.field->text(row).empty())
      add("--" + axis.flag() + '=', axis.field->text(row));
  }
  // Broken here, with backslashes, so that the page's own wrapping leaves it fit to paste.
  constexpr std::size_t kMostWidth = 96;
  std::vector<std::string> lines{" "};
  for (const std::string& part : parts) {
    if (lines.back().size() + part.size() > kMostWidth) {
      lines.back() += " \\";
      lines.emplace_back("   ");
    }
    lines.back() += ' ' + part;
  }
  return lines;
}

}  // namespace

std::vector<std::string> explain_launch(const Row& row) {
  const Index blocks = row.blocks.value_or(0);
  const Index sms = row.processors.value_or(0);
  if (blocks < 1 || sms < 1 || std::max(blocks, sms) > kMaxExtent * kMaxExtent) return {};
  std::vector<std::string> lines{one_line(launch_in_words(row, blocks, sms))};
  const bool slow = row.speedup && row.baseline != row.kernel ? row.speedup < kCloseToBaseline
                                                              : row.peak_pct < kCloseToPeakPct;
  // These limits are all on arithmetic.
  if (slow && row.bound == "compute" && !row.time_is_disturbed()) {
    const Text limit = likeliest_limit(row, blocks, sms);
    lines.push_back(limit ? "The likeliest limit: " + *limit + '.'
                          : "These figures point to no one limit.");
  }
  if (!row.plugin_file) return lines;
  lines.emplace_back("For the rest, profile it:");
  std::ranges::move(profiling_command(row), std::back_inserter(lines));
  return lines;
}

}  // namespace gemmflops
