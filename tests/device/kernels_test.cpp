// Every kernel is right at every size. The tests named Small are the ones for compute-sanitizer.
#include <random>

#include "kernels/registry.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/products.hpp"

namespace gemmflops::test {
namespace {

class Kernels : public OnEachDevice {
 protected:
  static std::vector<Dtype> dtypes() {
    std::vector<Dtype> all;
    all.reserve(kDtypes.size());
    for (const DtypeInfo& type : kDtypes) all.push_back(type.dtype);
    return all;
  }

  static std::vector<std::string> names() {
    std::vector<std::string> all;
    for (const Kernel& kernel : built_in_kernels()) {
      if (kernel.device == GetParam()) all.push_back(kernel.name);
    }
    return all;
  }

  static bool has_onednn() {
    static const bool kHas = measure(device(), case_of({}, once({"onednn"})))[0].ok();
    return kHas;
  }

  /// Kernels made for some dtypes may decline the others, and cuBLAS the shapes that it lacks.
  /// What oneDNN takes depends on the CPU, except in fp32.
  static bool may_decline(const Text& name, const Problem& problem) {
    if ((name == "naive" && on_gpu()) || name == "tuned" || name == "tuned-best") return false;
    if (name == "onednn" && (problem.dtype != Dtype::kFp32 || !has_onednn())) return true;
    if (name == "cublas" || name == "cublas-best") {
      const bool aligned = (problem.a_stride() | problem.b_stride() | problem.c_stride()) % 16 == 0;
      return problem.a().element_bytes() == 1 || problem.dtype == Dtype::kTf32 ||
             (problem.dtype == Dtype::kFp64 && problem.epilogue.activation == Activation::kGelu) ||
             problem.c_elements() > 1 << 20 || (problem.epilogue != Fusion{} && !aligned);
    }
    const Kernel& kernel = *find_kernel(all_kernels(), name.value_or(""), GetParam());
    return kernel.support.refusal(problem, device().info()).has_value();
  }

  static void expect_right(const Problem& problem, Method method = once(names())) {
    method.verify_full = true;
    for (const Row& row : measure(device(), case_of(problem, std::move(method)))) {
      if (row.status == status::kUnsupported && may_decline(row.kernel, problem)) continue;
      EXPECT_TRUE(row.ok() && row.checked_pct == 100) << show(row);
    }
  }

  static void expect_right_in_every_form(Index m, Index n, Index k) {
    for (const Dtype dtype : dtypes()) {
      for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
        expect_right({dtype, layout_at(layout), m, n, k});
        expect_right({dtype, layout_at(layout), m, n, k, 3, 2, -3});
      }
    }
  }
};
GEMMFLOPS_ON_EACH_DEVICE(Kernels);

TEST_P(Kernels, SmallOddShapes) {
  expect_right_in_every_form(1, 1, 1);
  expect_right_in_every_form(3, 5, 7);
  expect_right_in_every_form(31, 33, 17);
  expect_right_in_every_form(35, 79, 19);
}

TEST_P(Kernels, SmallAlignedShapes) {
  expect_right_in_every_form(16, 16, 16);
  expect_right_in_every_form(144, 272, 208);
}

TEST_P(Kernels, AroundEachTileSize) {
  for (const Index tile : {8, 16, 32, 64, 128, 192, 256}) {
    for (const Index size : {tile - 1, tile, tile + 1})
      expect_right_in_every_form(size, size, size);
  }
}

TEST_P(Kernels, AThousandCubed) {
  for (const Dtype dtype : dtypes()) expect_right({dtype, {false, on_gpu()}, 1000, 1000, 1000});
}

TEST_P(Kernels, MoreBlocksThanAGridHasInYOrZ) {
  for (const Dtype dtype : on_gpu() ? dtypes() : std::vector{Dtype::kFp32}) {
    expect_right({dtype, {}, 8388481, 1, 1});
    expect_right({dtype, {}, 1, 8388481, 1});
    expect_right({dtype, {}, 4, 4, 4, 65536});
  }
}

TEST_P(Kernels, IndicesPastTwoToThe31) {
  constexpr Index kSide = 46341;
  if (!on_gpu() && std::getenv("GEMMFLOPS_LARGE_TESTS") == nullptr) {
    GTEST_SKIP() << "takes minutes and 9 GB on a CPU; set GEMMFLOPS_LARGE_TESTS=1";
  }
  for (const Dtype dtype :
       on_gpu() ? std::vector{Dtype::kFp32, Dtype::kBf16} : std::vector{Dtype::kFp32}) {
    for (const Problem& problem :
         {Problem{dtype, {}, kSide, kSide, 1}, Problem{dtype, {}, kSide, 1, kSide},
          Problem{dtype, {}, 1, kSide, kSide}}) {
      if (3 * problem.total_bytes() > 2 * static_cast<double>(device().free_bytes())) {
        GTEST_SKIP() << "needs 13 GB";
      }
      expect_right(problem);
    }
  }
}

TEST_P(Kernels, RandomShapes) {
  std::mt19937 random(20261225);
  const auto pick = [&](std::size_t count) { return random() % count; };
  for (int round = 0; round < (on_gpu() ? 600 : 150); ++round) {
    const Index multiple = std::array{1, 4, 16}.at(pick(3));
    const auto size = [&] {
      const std::size_t most = std::array{20U, 300U, on_gpu() ? 3000U : 300U}.at(pick(3));
      return round_up<Index>(1 + static_cast<Index>(pick(most)), multiple);
    };
    expect_right({dtypes().at(pick(dtypes().size())), layout_at(pick(4)), size(), size(), size(),
                  std::array{1, 1, 2, 5}.at(pick(4)), std::array{1.0, -2.0}.at(pick(2)),
                  std::array{0.0, 0.0, 1.0, 3.0}.at(pick(4))});
  }
}

TEST_P(Kernels, SmallRandomProducts) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) expect_right(random_product(random, dtypes(), 150));
}

TEST_P(Kernels, RandomProducts) {
  std::mt19937 random(2);
  for (int round = 0; round < (on_gpu() ? 600 : 150); ++round)
    expect_right(random_product(random, dtypes(), on_gpu() ? 1500 : 300));
}

// Each launch of a batch has its own copy of the bias, the scales and the offsets.
TEST_P(Kernels, RandomProductsTimedInBatches) {
  std::mt19937 random(3);
  for (int round = 0; round < (on_gpu() ? 40 : 8); ++round)
    expect_right(random_product(random, dtypes(), on_gpu() ? 600 : 100), timed(names()));
}

TEST_P(Kernels, RightWhenTimedInBatches) {
  for (const Dtype dtype : dtypes()) {
    expect_right({dtype, {false, true}, 96, 224, 160, 2, 1, 1}, timed(names()));
  }
}

}  // namespace
}  // namespace gemmflops::test
