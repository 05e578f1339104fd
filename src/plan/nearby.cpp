#include "plan/nearby.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/row.hpp"
#include "util/groups.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr Index kAlignedBytes = 16;
constexpr std::array kExtents{&Problem::m, &Problem::n, &Problem::k};
/// The largest usual tile, in m and n.
constexpr std::array<Index, 2> kTile{128, 256};

bool is_misaligned(const MatrixDesc& matrix) { return matrix.pitch_bytes() % kAlignedBytes != 0; }

bool has_misaligned_rows(const Problem& p) {
  return is_misaligned(p.a()) || is_misaligned(p.b()) || is_misaligned(p.c());
}

/// Whether m, n or k is the length of misaligned rows.
bool misaligns(const Problem& p, std::size_t extent) {
  return (p.lda == 0 && is_misaligned(p.a()) && extent == (p.layout.a_transposed ? 0U : 2U)) ||
         (p.ldb == 0 && is_misaligned(p.b()) && extent == (p.layout.b_transposed ? 2U : 1U)) ||
         (p.ldc == 0 && is_misaligned(p.c()) && extent == 1);
}

/// A rough time, in that of a byte. It only chooses what to measure.
double weight_of(const Case& job) {
  constexpr double kFlopPerByte = 200;
  constexpr double kLaunchBytes = 1e7;
  constexpr double kMisalignedFactor = 4;
  const Problem& p = job.problem;
  return real(job.calls.value_or(1)) * (has_misaligned_rows(p) ? kMisalignedFactor : 1) *
         std::max({p.flop() / kFlopPerByte, p.total_bytes(), kLaunchBytes});
}

/// Outside a model, equal sizes are taken for one: a layer's outputs are the next one's inputs.
Side side_of(const Case& job, std::size_t extent) {
  if (job.sides && !job.sides->at(extent).key.empty()) return job.sides->at(extent);
  return {"size", job.problem.*kExtents.at(extent)};
}

/// A size that could be changed, and the cases that would change with it.
struct Lever {
  Side side;
  std::vector<const Case*> cases;
  double weight = 0;
  bool misaligns = false;

  [[nodiscard]] bool moves(const Side& other) const {
    return other.key == side.key && other.value == side.value;
  }
};

/// A smaller size that does away with the last, nearly empty wave of its heaviest case. Else 0.
Index whole_wave_size(const Lever& lever, Index processors) {
  const Case& job = **std::ranges::max_element(lever.cases, {},
                                               [](const Case* entry) { return weight_of(*entry); });
  const Problem& p = job.problem;
  // Every token needs its row of the vocabulary.
  if (processors == 0 || p.experts > 1 || lever.side.key == "vocab_size") return 0;
  for (const std::size_t extent : {1U, 0U}) {
    const Side side = side_of(job, extent);
    if (!lever.moves(side)) continue;
    const double across =
        real(p.batch) * real(ceil_div(p.*kExtents.at(1 - extent), kTile.at(1 - extent)));
    const double waves = across * real(ceil_div(side.size(), kTile.at(extent))) / real(processors);
    const auto tiles = static_cast<Index>(std::floor(waves) * real(processors) / across);
    const Index size = tiles * kTile.at(extent) / side.times / 64 * 64 * side.shards;
    if (waves != std::floor(waves) && size < side.value && size >= side.value - side.value / 16)
      return size;
  }
  return 0;
}

/// The most usual first.
std::vector<Index> sizes_near(const Lever& lever, Index processors) {
  const Side& side = lever.side;
  std::vector<Index> sizes;
  const auto add = [&](Index size) {
    if (size > 0 && size != side.value && std::ranges::count(sizes, size) == 0)
      sizes.push_back(size);
  };
  for (const Index tile : {128, 256, 64}) {
    if (const Index size = round_up(side.value, tile * side.shards);
        size <= side.value + side.value / 8)
      add(size);
  }
  if (lever.misaligns && sizes.empty()) {
    Index step = 1;
    for (const Case* job : lever.cases)
      step = std::max(step, kAlignedBytes / job->problem.a().element_bytes());
    add(round_up(side.value, step * side.shards));
  }
  add(whole_wave_size(lever, processors));
  return sizes;
}

/// Empty if it would be too large.
std::optional<Case> resized(const Case& original, const Lever& lever, Index size) {
  Case job = original;
  Problem& p = job.problem;
  job.calls.reset();
  job.resize = {lever.side.key, lever.side.value, size, {p.m, p.n, p.k}};
  for (std::size_t extent = 0; extent < kExtents.size(); ++extent) {
    Side side = side_of(original, extent);
    if (!lever.moves(side)) continue;
    side.value = size;
    if (side.size() > kMaxExtent) return std::nullopt;
    p.*kExtents.at(extent) = side.size();
  }
  // The report finds the original by its other axes, so strides must stay.
  for (const MatrixDesc& matrix : {p.a(), p.b(), p.c()}) {
    if (matrix.stride < matrix.line_length()) return std::nullopt;
  }
  return job;
}

/// The heaviest first.
std::vector<Lever> levers_of(const std::vector<const Case*>& scenario) {
  Groups<Lever> levers;
  double total = 0;
  for (const Case* job : scenario) {
    total += weight_of(*job);
    for (std::size_t extent = 0; extent < kExtents.size(); ++extent) {
      const Side side = side_of(*job, extent);
      Lever& lever = levers[fmt::format("{} {}", side.key, side.value)];
      lever.side = side;
      lever.misaligns |= misaligns(job->problem, extent);
      if (!lever.cases.empty() && lever.cases.back() == job) continue;
      lever.cases.push_back(job);
      lever.weight += weight_of(*job);
    }
  }
  constexpr double kLeastShare = 0.02;
  std::erase_if(levers.values(),
                [&](const Lever& lever) { return lever.weight < kLeastShare * total; });
  std::ranges::stable_sort(levers.values(), std::greater(), &Lever::weight);
  return std::move(levers.values());
}

}  // namespace

std::vector<Case> nearby_cases(std::span<const Case> cases, Index processors) {
  constexpr std::size_t kMostLevers = 8;
  Groups<std::vector<const Case*>> scenarios;
  for (const Case& job : cases) {
    const std::string names = job.scenario.value_or("");
    for (const std::string_view name : split(names, ';'))
      scenarios[std::string(name)].push_back(&job);
  }
  Groups<Case> nearby;
  for (const std::vector<const Case*>& scenario : scenarios.values()) {
    std::size_t pulled = 0;
    for (const Lever& lever : levers_of(scenario)) {
      const std::vector<Index> sizes = sizes_near(lever, processors);
      if (!sizes.empty() && ++pulled > kMostLevers) break;
      for (const Index size : sizes) {
        for (const Case* original : lever.cases) {
          // A case in several scenarios is resized once.
          if (std::optional<Case> job = resized(*original, lever, size))
            nearby[fmt::format("{} {} {} {}", original - cases.data(), lever.side.key,
                               lever.side.value, size)] = std::move(*job);
        }
      }
    }
  }
  return std::move(nearby.values());
}

std::optional<std::string> misalignment_notice(std::span<const Case> cases) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<const Case*> misaligned;
  for (const Case& job : cases) {
    if (has_misaligned_rows(job.problem)) misaligned.push_back(&job);
  }
  if (misaligned.empty()) return std::nullopt;
  const auto named =
      misaligned.begin() + static_cast<std::ptrdiff_t>(std::min(kMostNamed, misaligned.size()));
  std::ranges::partial_sort(misaligned, named, std::greater(),
                            [](const Case* job) { return weight_of(*job); });
  std::vector<std::string> names;
  for (const Case* job : std::span(misaligned.begin(), named))
    names.push_back(one_line(case_in_words(asked_row(*job, std::nullopt))));
  if (named != misaligned.end()) names.emplace_back("...");
  return fmt::format(
      "rows are misaligned (no multiple of 16 bytes) in {} ({}); --advise measures what padding "
      "would save",
      counted(misaligned.size(), "case"), fmt::join(names, "; "));
}

}  // namespace gemmflops
