#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class CublasChoice : public ::testing::Test {
 protected:
  /// After making stand-ins for the library, with a scripted GPU that asks for its version.
  [[nodiscard]] Finished run(const std::string& script) const {
    return shell_.run(R"sh(
      export RIG_CLOCK_MHZ=1980 RIG_CUBLAS=1
      measure() { gemmflops_rig --n 16 --samples 2 --kernel blas --json "$@"; }
      stand_in() {
        mkdir -p "$(dirname "$1")"
        echo "long cublasLtGetVersion(void) { return $2; } int ${3:-cublasLtMatmul};" |
          cc -shared -fPIC -x c - -o "$1"
      }
      )sh" + script);
  }

  Shell shell_;
};

TEST_F(CublasChoice, RowsHaveTheVersionThatWasLoaded) {
  const std::vector<Row> old = run("stand_in 'pip 12/nvidia/cublas/lib/libcublasLt.so.12' 120804;"
                                   "measure --cublas 'pip 12' -o rows.json")
                                   .rows();
  EXPECT_EQ(old.at(0).blas, "cuBLASLt 12.8.4");
  // The saved row is another library's, and is no answer.
  const Finished newer =
      run("stand_in libcublasLt.so.13.4 130403; ln -s libcublasLt.so.13.4 libcublasLt.so;"
          "measure --cublas . -o rows.json --resume");
  EXPECT_EQ(newer.rows().at(0).blas, "cuBLASLt 13.4.3") << newer.err;
  EXPECT_EQ(shell_.rows_in("rows.json").size(), 2U);
  EXPECT_TRUE(
      contains(run("measure --cublas libcublasLt.so -o rows.json --resume").err, "with 1 row"));
}

TEST_F(CublasChoice, APathWithNoUsableLibraryIsRefusedByName) {
  for (const auto& [made, message] :
       {std::pair{"true", "no such file"},
        {"mkdir it", "holds no libcublasLt.so"},
        {"echo text >it", "no usable cuBLASLt"},
        {"stand_in it 130100 other", "cublasLtMatmul"},
        {"stand_in it 111103", "it is cuBLASLt 11.11.3"},
        {"stand_in it '(__builtin_trap(), 0)'", "crashed"},
        {"stand_in it/libcublasLt.so.12 1; stand_in it/libcublasLt.so.13 1", "several"}}) {
    const Finished refused = run(std::string("rm -rf it; ") + made + "; measure --cublas it");
    EXPECT_TRUE(refused.exit_code == 2 && contains(refused.err, "--cublas it: ") &&
                contains(refused.err, message))
        << made << refused.err;
  }
  EXPECT_TRUE(contains(run("stand_in lt 130100; measure --cublas lt --device cpu").err,
                       "no GPU takes part"));
}

}  // namespace
}  // namespace gemmflops::test
