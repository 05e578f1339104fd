#include "tests/support/products.hpp"

#include <array>

#include "core/axes.hpp"

namespace gemmflops::test {

Problem random_product(std::mt19937& random, std::span<const Dtype> dtypes, Index longest_side) {
  const auto below = [&](auto count) { return random() % static_cast<std::size_t>(count); };
  const auto one_of = [&](const auto& values) { return values[below(values.size())]; };
  const auto up_to = [&](Index most) { return 1 + static_cast<Index>(below(most)); };
  const auto size = [&] {
    return up_to(one_of(std::array{Index{20}, longest_side, longest_side}));
  };
  const Index multiple = one_of(std::array{1, 4, 16});

  Case job;
  job.seed = static_cast<std::uint32_t>(random());
  Problem& problem = job.problem;
  problem.dtype = one_of(dtypes);
  problem.layout = below(2) == 0 ? Layout{false, true} : layout_at(below(kLayoutNames.size()));
  problem.m = size();
  problem.m = round_up(problem.m, one_of(std::array{Index{1}, multiple}));
  problem.n = round_up(size(), multiple);
  problem.k = round_up(size(), multiple);
  problem.alpha = one_of(std::array{1.0, 1.0, -2.0});
  problem.beta = one_of(std::array{0.0, 0.0, 0.0, 1.0, 3.0});
  if (problem.dtype != Dtype::kInt8 && below(3) > 0)
    problem.epilogue = epilogue_at(below(kEpilogueNames.size()));
  if (const Scalar output = one_of(std::array{Scalar::kF32, Scalar::kF16, Scalar::kBf16});
      can_output(problem.dtype, output)) {
    problem.output = output;
  }
  if (is_fp8(problem.dtype)) problem.scale = static_cast<Scale>(below(kScaleNames.size()));
  const auto stride = [&](const MatrixDesc& dense) {
    return below(3) == 0 ? round_up(dense.stride + up_to(40), multiple) : 0;
  };
  problem.lda = stride(problem.a());
  problem.ldb = stride(problem.b());
  problem.ldc = stride(problem.c());
  if (below(2) == 0) {
    problem.experts = one_of(std::array{2, 3, 8, 37});
    problem.routing = static_cast<Routing>(below(kRoutingNames.size()));
  } else {
    problem.batch = one_of(std::array{1, 1, 1, 3});
  }
  settle(job);
  return problem;
}

}  // namespace gemmflops::test
