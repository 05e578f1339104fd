// The check covers epilogues, scales, strides and experts.
#include "measure/check/limits.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/planted.hpp"
#include "tests/support/products.hpp"

namespace gemmflops::test {
namespace {

constexpr Layout kNt{false, true};
constexpr Fusion kBiasGelu{true, Activation::kGelu};
constexpr const char* kDiffers = "and should be";

class ProductCheck : public OnEachDevice {
 protected:
  static void expect_caught(const Problem& problem, std::vector<std::string> bugs,
                            const std::string& reason = kDiffers, Fill fill = Fill::kNormal) {
    bugs.insert(bugs.begin(), "right");
    const std::vector<Row> rows = measure(device(), case_of(problem, once(bugs), fill));
    EXPECT_TRUE(rows[0].ok() && rows[0].checked_pct == 100) << show(rows[0]);
    for (const Row& row : std::span(rows).subspan(1))
      EXPECT_TRUE(failed_as(row, status::kWrong, reason));
  }
};
GEMMFLOPS_ON_EACH_DEVICE(ProductCheck);

TEST_P(ProductCheck, FailsAWrongEpilogueAtAnyKAndOnAnyData) {
  for (const DtypeInfo& type : kDtypes) {
    if (type.dtype == Dtype::kInt8) continue;
    for (const Index k : {40, 4096}) {
      for (const Fill fill : {Fill::kNormal, Fill::kPositive, Fill::kZeros}) {
        if (type.dtype == Dtype::kFp8Fast && fill == Fill::kPositive && k > 40) continue;
        expect_caught({type.dtype, kNt, 6, 42, k, 1, 1, 0, kBiasGelu},
                      {"no-bias", "bias-by-row", "no-activation", "relu-for-gelu", "drops-tail"},
                      kDiffers, fill);
      }
    }
    expect_caught({type.dtype, kNt, 6, 42, 256, 2, 1, 1, {true, Activation::kRelu}},
                  {"no-bias", "bias-by-row", "no-activation"});
  }
}

TEST_P(ProductCheck, TellsGeluFromReluWhateverAlphaAndBeta) {
  for (const Dtype dtype : {Dtype::kFp32, Dtype::kFp16, Dtype::kFp8}) {
    for (const double alpha : {1e-3, 50.0}) {
      expect_caught({dtype, kNt, 6, 42, 512, 1, alpha, 20, {false, Activation::kGelu}},
                    {"relu-for-gelu"});
    }
  }
  EXPECT_TRUE(
      contains(why_uncheckable({Dtype::kFp8, kNt, 6, 42, 512, 1, 1e9, 0, kBiasGelu}, Fill::kNormal),
               "GELU from ReLU"));
}

TEST_P(ProductCheck, FailsAMissingOrMisplacedScale) {
  for (const Dtype dtype : {Dtype::kFp8, Dtype::kFp8Fast, Dtype::kFp8E5m2}) {
    for (const Scale scale : {Scale::kTensor, Scale::kRow, Scale::kBlock}) {
      for (const Fusion epilogue : {Fusion{}, kBiasGelu}) {
        const Problem problem{dtype, kNt, 6, 130, 300, 2, 1, 0, epilogue, std::nullopt, scale};
        expect_caught(problem, {"no-a-scale", "no-b-scale", "next-a-scale", "next-b-scale",
                                "first-experts-scale"});
        expect_caught(problem, {"changes-scale"}, "the inputs changed");
        if (scale == Scale::kBlock) expect_caught(problem, {"first-block-scale"});
      }
    }
  }
}

TEST_P(ProductCheck, FailsOneRowGivenToTheNeighbouringExpert) {
  for (const Routing routing : {Routing::kEven, Routing::kRandom, Routing::kSkewed}) {
    for (const Index m : {7, 300}) {
      Problem problem{.layout = {}, .m = m, .n = 42, .k = 40, .experts = 11, .routing = routing};
      for (const DtypeInfo& type : kDtypes) {
        problem.dtype = type.dtype;
        expect_caught(problem, {"neighbouring-expert"});
      }
      expect_caught(problem, {"changes-offsets"}, "the inputs changed");
      problem.dtype = Dtype::kFp8;
      problem.epilogue.bias = true;
      problem.scale = Scale::kBlock;
      expect_caught(problem, {"first-experts-bias", "first-experts-scale"});
    }
  }
}

TEST_P(ProductCheck, FailsAReadOfAGapAndAWriteToOne) {
  for (const DtypeInfo& type : kDtypes) {
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      Problem problem{type.dtype, layout_at(layout), 6, 42, 40, 2, 1, 1};
      problem.lda = problem.ldb = problem.ldc = 45;
      expect_caught(problem, {"reads-a-gap", "reads-b-gap", "reads-c0-gap"}, "C[5, 41]");
      expect_caught(problem, {"writes-gap"}, "a gap between C's rows, at C[5, 42]");
      expect_caught(problem, {"past-end"}, "past its end");
    }
  }
}

TEST_P(ProductCheck, AWiderOutputIsHeldToItsOwnRounding) {
  const auto limit = [](std::optional<Scalar> output) {
    const Problem problem{Dtype::kBf16, kNt, 6, 42, 256, 1, 1, 0, {}, output};
    return measure(device(), case_of(problem, once({"right"}))).at(0).rel_error_limit.value_or(1);
  };
  EXPECT_GT(limit(std::nullopt), 0x1p-8);
  EXPECT_LT(limit(Scalar::kF32), 2e-5);
}

TEST_P(ProductCheck, BiasAndScalesLoosenNoLimit) {
  const Problem plain{Dtype::kFp8, kNt, 6, 42, 16384};
  for (const Scale scale : {Scale::kNone, Scale::kTensor, Scale::kRow, Scale::kBlock}) {
    Problem problem = plain;
    problem.scale = scale;
    problem.epilogue = {true, Activation::kRelu};
    EXPECT_LE(error_limits(problem, Fill::kNormal).whole, error_limits(plain, Fill::kNormal).whole);
    expect_caught(problem, {"drops-tail"});
  }
}

TEST_P(ProductCheck, PassesTheRightKernelOnRandomProducts) {
  const std::vector<Dtype> dtypes = Support::everything().dtypes;
  std::mt19937 random(4);
  for (int round = 0; round < 400; ++round) {
    const Problem problem = random_product(random, dtypes, round % 8 == 0 ? 150 : 3);
    expect_caught(problem, {}, "", static_cast<Fill>(random() % kFillNames.size()));
  }
}

}  // namespace
}  // namespace gemmflops::test
