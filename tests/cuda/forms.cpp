#include "tests/cuda/forms.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "kernels/cuda/gpu_kernels.hpp"
#include "kernels/cuda/split/split.hpp"
#include "tests/support/cases.hpp"

namespace gemmflops::test {
namespace {

constexpr std::array<TiledKernel, 4> kTiledKernels{{
    {"register", gpu::register_tilings,
     [](const Problem& problem, const gpu::Tiling& tiling, Device& device) {
       return gpu::register_launcher(problem, tiling, device);
     }},
    {"mma", gpu::mma_tilings, gpu::mma_launcher},
    {"wgmma", gpu::wgmma_tilings, gpu::wgmma_launcher},
    {"split", gpu::split_tilings, gpu::split_launcher},
}};

/// Two of the largest tiles each way, and long enough for a tail: the rules have every form for it.
Problem ample_problem(Dtype dtype) { return {dtype, {}, 384, 512, 8192}; }

LeastCase least_case(const Form& model, Problem problem, const DeviceInfo& card) {
  constexpr int kMostSharedBytes = 228 * 1024;
  constexpr int kLineBytes = 128;
  const gpu::Tiling& tile = model.tiling;
  const Index most_stages = kMostSharedBytes / (kLineBytes * (tile.rows + tile.columns));
  const Index longest = problem.k;
  problem.m = Index{tile.rows} * tile.cluster_down;
  problem.n = Index{tile.columns} * tile.cluster_across;
  // The rules offer a tail only from some k up.
  for (problem.k = (most_stages + 1) * tile.depth; problem.k <= longest; problem.k += tile.depth) {
    const std::vector<Form> forms = forms_for(problem, card);
    const auto found = std::ranges::find(forms, model.name(), &Form::name);
    if (found != forms.end()) return {problem, *found};
  }
  throw std::logic_error("no product of one tile has the form " + model.name());
}

}  // namespace

std::string Form::name() const {
  gpu::Tiling alike = tiling;
  alike.splits = std::min(tiling.splits, 2);
  return kernel->name + (' ' + alike.name());
}

std::vector<Form> forms_for(const Problem& problem, const DeviceInfo& card) {
  std::vector<Form> forms;
  std::set<std::string> names;
  for (const TiledKernel& tiled : kTiledKernels) {
    if (find_kernel(all_kernels(), tiled.name, DeviceKind::kGpu)->support.refusal(problem, card))
      continue;
    for (const gpu::Tiling& tiling : tiled.tilings(problem, card)) {
      // One share and four, the fewest and the most, stand for the counts between.
      if (tiling.stream_k.shares == 2 || tiling.stream_k.shares == 3) continue;
      const Form form{&tiled, tiling};
      if (names.insert(form.name()).second) forms.push_back(form);
    }
  }
  return forms;
}

std::vector<LeastCase> least_cases(Dtype dtype, const DeviceInfo& card) {
  std::vector<LeastCase> cases;
  Problem problem = ample_problem(dtype);
  for (const Form& model : forms_for(problem, card)) {
    problem.layout = layout_at(cases.size() % kLayoutNames.size());
    cases.push_back(least_case(model, problem, card));
  }
  return cases;
}

}  // namespace gemmflops::test
