#include "kernels/cuda/tiling/rules.hpp"

#include <algorithm>
#include <tuple>

#include "kernels/cuda/tiling/repacking.hpp"

namespace gemmflops::gpu {
namespace {

/// In how many respects, of those that the estimate is least sure of.
std::size_t likeness(const Tiling& one, const Tiling& other) {
  if (one.kernel != other.kernel) return 0;
  const auto k_sharing = [](const Tiling& tiling) {
    return std::tuple(tiling.splits > 1, tiling.sums_in_cluster, tiling.stream_k.tiles > 0);
  };
  return static_cast<std::size_t>(std::ranges::count(
      std::array{
          one.rows == other.rows && one.blocks_per_sm == other.blocks_per_sm &&
              one.is_swapped == other.is_swapped && one.is_ping_pong == other.is_ping_pong,
          one.columns == other.columns, k_sharing(one) == k_sharing(other),
          one.cluster_down == other.cluster_down && one.cluster_across == other.cluster_across},
      true));
}

}  // namespace

std::vector<Tiling> within_memory(std::vector<Tiling> tilings, const Problem& problem,
                                  Index free_bytes) {
  const auto is_too_large = [&](const Tiling& tiling) {
    const auto [a, b] = inputs_of(as_multiplied(problem, tiling), tiling.kernel, tiling.arithmetic);
    return (a.is_copy ? a.bytes() : 0) + (b.is_copy ? b.bytes() : 0) > real(free_bytes);
  };
  const auto will_do = [&](const Tiling& tiling) {
    return tiling.kernel != NativeKernel::kTiled && !is_too_large(tiling);
  };
  if (std::ranges::any_of(tilings, will_do)) std::erase_if(tilings, is_too_large);
  return tilings;
}

std::vector<Tiling> shortlist(const std::vector<Tiling>& tilings, const Problem& problem,
                              const DeviceInfo& gpu, std::size_t count) {
  constexpr std::array kHandicapByLikeness{1.0, 1.001, 1.004, 1.015, 1.04};
  struct Entry {
    double cycles;
    const Tiling* tiling;
  };
  std::vector<Entry> left;
  left.reserve(tilings.size());
  for (const Tiling& tiling : tilings)
    left.push_back({estimate_cycles(problem, tiling, gpu), &tiling});

  std::vector<Tiling> chosen;
  while (chosen.size() < count && !left.empty()) {
    const auto best = std::ranges::min_element(left, {}, &Entry::cycles);
    chosen.push_back(*best->tiling);
    left.erase(best);
    for (Entry& entry : left)
      entry.cycles *= kHandicapByLikeness.at(likeness(*entry.tiling, chosen.back()));
  }
  return chosen;
}

}  // namespace gemmflops::gpu
