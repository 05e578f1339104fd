#include "tests/cuda/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>
#include <stdexcept>

#include "kernels/cuda/mma/tiles.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"
#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"

namespace gemmflops::test {
namespace {

using gpu::NativeKernel;
using gpu::Tiling;

/// What has code of its own.
std::array<std::string, 2> traits_of(const Tiling& tiling) {
  Tiling alike = tiling;
  alike.splits = std::min(tiling.splits, 2);
  alike.stream_k.shares = std::min(tiling.stream_k.shares, 2);
  if (is_persistent(tiling.kernel)) alike.columns = 0;
  const auto arithmetic = static_cast<int>(tiling.arithmetic);
  // Cᵀ shares the main loops, and its writer differs only in the last chunk.
  const int columns = tiling.is_swapped ? -(tiling.columns % 64) : tiling.columns;
  return {fmt::format("{} {}x{} {} {}", tiling.kernel_name(), tiling.rows, columns, arithmetic,
                      tiling.is_ping_pong),
          fmt::format("{} {}", full_name(alike), arithmetic)};
}

/// Those that have a trait not yet `seen`, and first those that have two.
std::vector<Tiling> cover(std::vector<Tiling> tilings, std::set<std::string>& seen) {
  std::ranges::shuffle(tilings, std::mt19937(tilings.size()));
  std::vector<Tiling> forms;
  for (const int wanted : {2, 1}) {
    for (const Tiling& tiling : tilings) {
      const auto traits = traits_of(tiling);
      if (std::ranges::count_if(traits, [&](auto& trait) { return !seen.contains(trait); }) <
          wanted)
        continue;
      seen.insert(traits.begin(), traits.end());
      forms.push_back(tiling);
    }
  }
  return forms;
}

LeastCase least_case(const Tiling& model, Problem problem, const DeviceInfo& card) {
  const Index stages = is_persistent(model.kernel) ? gpu::SharedLayout(model).stages : 4;
  const Index longest = problem.k;
  problem.m = Index{model.rows} * model.cluster_down;
  problem.n = Index{model.columns} * model.cluster_across;
  problem.layout.b_transposed |= model.columns % 32 != 0;
  const bool turns = model.arithmetic == gpu::Arithmetic::kTurned;
  if (turns || (model.is_swapped && problem.dtype == Dtype::kTf32))
    problem.layout.a_transposed = turns;
  // Swapping twice changes nothing.
  problem = as_multiplied(problem, model);
  // Stream-K is offered only from some k up.
  for (problem.k = (stages + 1) * model.depth; problem.k <= 2 * longest;
       problem.k += round_up<Index>(problem.k / 4, model.depth)) {
    for (const Tiling& tiling : all_tilings(problem, card)) {
      const bool same_tile = tiling.rows == model.rows && tiling.columns == model.columns;
      if (same_tile && traits_of(tiling) == traits_of(model)) return {problem, tiling};
    }
  }
  throw std::logic_error("no product of one tile has the form " + full_name(model));
}

/// The rule offers ping-pong only past one wave, but its code can be tested on less.
void add_ping_pong(std::vector<Tiling>& tilings) {
  std::erase_if(tilings, [](const Tiling& tiling) { return tiling.is_ping_pong; });
  for (Tiling tiling : std::vector(tilings)) {
    tiling.is_ping_pong = tiling.kernel == NativeKernel::kWgmma && tiling.splits == 1 &&
                          tiling.stream_k.tiles == 0 &&
                          tiling.columns <= gpu::kWidestPingPongTile &&
                          gpu::may_ping_pong(tiling.arithmetic, tiling.rows);
    if (tiling.is_ping_pong) tilings.push_back(tiling);
  }
}

}  // namespace

std::string full_name(const Tiling& tiling) { return tiling.kernel_name() + ' ' + tiling.name(); }

std::vector<Tiling> all_tilings(const Problem& problem, const DeviceInfo& card) {
  std::vector<Tiling> all;
  const auto takes = [&](const char* name) {
    return !find_kernel(all_kernels(), name, DeviceKind::kGpu)->support.refusal(problem, card);
  };
  const auto add = [&](NativeKernel kernel) {
    std::ranges::copy(gpu::tilings_of(kernel, problem, card), std::back_inserter(all));
  };
  if (takes("split")) all = gpu::fp16x3_tilings(problem, card);
  if (takes("register")) add(NativeKernel::kRegister);
  if (gpu::mma_kernel_for(problem.dtype, card) == NativeKernel::kMma) add(NativeKernel::kMma);
  if (card.usable_capability() <= gpu::kLastTuringCapability) add(NativeKernel::kTuringMma);
  if (takes("wgmma")) add(NativeKernel::kWgmma);
  if (card.compute_capability == 90 && !card.lacks_wgmma_code) {
    if (problem.dtype == Dtype::kFp64) add(NativeKernel::kDmma);
    if (problem.dtype == Dtype::kFp32) add(NativeKernel::kFfma);
  }
  if (card.usable_capability() >= 80 && problem.m < 300) add(NativeKernel::kGemv);
  add_ping_pong(all);
  return all;
}

std::vector<Tiling> forms_for(const Problem& problem, const DeviceInfo& card) {
  std::set<std::string> seen;
  return cover(all_tilings(problem, card), seen);
}

std::vector<LeastCase> least_cases(Dtype dtype, Scale scale, const DeviceInfo& card) {
  std::vector<LeastCase> cases;
  std::set<std::string> seen;
  // Between them, these have every width, and few enough tiles for every way of sharing k.
  constexpr Layout kNt{false, true};
  constexpr Layout kTt{true, true};
  for (const auto& [m, n, layout] : {std::tuple{384, 4096, kNt},
                                     {384, 512, kNt},
                                     {16, 128, kNt},
                                     {4096, 384, {}},
                                     {512, 384, {}},
                                     {384, 4096, kTt},
                                     {384, 512, kTt}}) {
    Problem problem{dtype, layout, m, n, 16384};
    problem.scale = scale;
    for (const Tiling& model : cover(all_tilings(problem, card), seen)) {
      problem.layout = layout_at(cases.size() % kLayoutNames.size());
      cases.push_back(least_case(model, problem, card));
    }
  }
  return cases;
}

}  // namespace gemmflops::test
