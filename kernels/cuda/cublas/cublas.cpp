// `cublas` and `cublas-best`. With experts they are a loop of calls, with the row counts on the
// host.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "kernels/cuda/cublas/grouped.hpp"
#include "kernels/cuda/cublas/matmul.hpp"
#include "kernels/cuda/gpu_kernels.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kMostCandidates = 32;

/// A split-K that doesn't divide k can be wrong in cuBLASLt 13.1, and for some shapes the heuristic
/// offers nothing else. Those get its first choice with the nearest splits that do, and some with
/// none.
void add_even_splits(const cublas::Matmul& matmul, Index k,
                     std::vector<cublasLtMatmulAlgo_t>& algorithms) {
  const auto is_even = [k](std::int32_t splits) { return splits <= 1 || k % splits == 0; };
  if (std::ranges::any_of(algorithms, is_even, cublas::splits_of)) return;
  const std::int32_t first = cublas::splits_of(algorithms[0]);
  for (const int step : {-1, 1}) {
    std::int32_t splits = first;
    while (splits < 2 * first && !is_even(splits)) splits += step;
    if (splits == 1 || !is_even(splits)) continue;
    if (const auto even = matmul.with_splits(algorithms[0], splits)) algorithms.push_back(*even);
  }
  std::ranges::copy(matmul.algorithms(2, false), std::back_inserter(algorithms));
}

/// Each call has its own algorithms, for its own rows and alignment.
class Loop {
 public:
  Loop(const Problem& problem, Device& device, int most) : context_(device) {
    for (const cublas::Call& call : cublas::calls_of(problem)) {
      Step& step = steps_.emplace_back(Step{{context_, problem, call}, {}});
      step.algorithms = step.matmul.algorithms(most);
      if (step.algorithms.empty()) {
        throw Unsupported(
            problem.dtype == Dtype::kInt8
                ? "cuBLASLt has no algorithm for this case; in int8 it wants layout nt, "
                  "and n, k and strides that are multiples of 4"
                : "cuBLASLt has no algorithm for this case on this card");
      }
      if (most > 1) add_even_splits(step.matmul, problem.k, step.algorithms);
      candidates_ = std::max(candidates_, step.algorithms.size());
    }
  }

  [[nodiscard]] std::size_t candidates() const { return candidates_; }

  [[nodiscard]] std::string variant(std::size_t candidate) const {
    std::string first = cublas::describe_algorithm(steps_.front().algorithm(candidate));
    if (steps_.size() == 1) return first;
    return fmt::format("{} calls, the first with {}", steps_.size(), first);
  }

  void launch(std::size_t candidate, const Operands& operands, void* stream) const {
    for (const Step& step : steps_) step.matmul.launch(step.algorithm(candidate), operands, stream);
  }

 private:
  struct Step {
    cublas::Matmul matmul;
    std::vector<cublasLtMatmulAlgo_t> algorithms;

    /// Where it has fewer than other calls, its first choice stands in.
    [[nodiscard]] const cublasLtMatmulAlgo_t& algorithm(std::size_t candidate) const {
      return algorithms[candidate < algorithms.size() ? candidate : 0];
    }
  };

  cublas::Context context_;
  std::vector<Step> steps_;
  std::size_t candidates_ = 0;
};

std::vector<Launcher> loop_launchers(const Problem& problem, Device& device, int most) {
  const auto loop = std::make_shared<const Loop>(problem, device, most);
  std::vector<Launcher> launchers;
  launchers.reserve(loop->candidates());
  for (std::size_t i = 0; i < loop->candidates(); ++i) {
    launchers.push_back({loop->variant(i), [loop, i](const Operands& operands, void* stream) {
                           loop->launch(i, operands, stream);
                         }});
  }
  return launchers;
}

}  // namespace

std::vector<Launcher> prepare_cublas(const Problem& problem, Device& device) {
  return loop_launchers(problem, device, 1);
}

std::vector<Launcher> prepare_cublas_best(const Problem& problem, Device& device) {
  std::vector<Launcher> launchers = loop_launchers(problem, device, kMostCandidates);
  if (problem.experts > 1) {
    try {
      // Second, so that --max-time doesn't leave it untried.
      if (const std::optional<Launcher> grouped = cublas::grouped_launcher(problem, device))
        launchers.insert(launchers.begin() + 1, *grouped);
    } catch (const Unsupported& missing) {
      for (Launcher& launcher : launchers)
        launcher.caveat = fmt::format("the grouped call was not tried: {}", missing.what());
    }
  }
  for (std::size_t i = 0; i < launchers.size(); ++i)
    launchers[i].variant += fmt::format(" (candidate {} of {})", i + 1, launchers.size());
  return launchers;
}

}  // namespace gemmflops::gpu
