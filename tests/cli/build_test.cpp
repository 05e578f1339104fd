// Which cards the scripts build for. They configure in earnest, and compile nothing.
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class Build : public ::testing::Test {
 protected:
  void SetUp() override {
    if (shell_.run("command -v nvcc || test -x /usr/local/cuda/bin/nvcc").exit_code != 0) {
      GTEST_SKIP() << "needs nvcc";
    }
    shell_.write("bin/nvidia-smi", "#!/bin/sh\n[ -n \"$CARDS\" ] && printf '%s\\n' $CARDS\n");
    shell_.write("bin/cmake", "#!/bin/sh\n[ \"$1\" = --build ] || exec \"$REAL_CMAKE\" \"$@\"\n");
    shell_.write("bin/dpkg-query", "#!/bin/sh\nprintf installed\n");
    shell_.write("build/gemmflops", "#!/bin/sh\n");
  }

  /// The code that the build has after the command, on a machine with these cards.
  [[nodiscard]] std::string code_after(const std::string& command, const std::string& cards) const {
    const Finished run = shell_.run(
        "set -e; chmod +x bin/* build/gemmflops; unset CUDAARCHS; root='" GEMMFLOPS_SOURCE_DIR
        "'; "
        "export REAL_CMAKE=$(command -v cmake) PATH=$PWD/bin:$PATH GEMMFLOPS_BUILD_DIR=$PWD/build "
        "CARDS='" +
        cards + "'; " + command +
        " >&2; "
        R"(grep -o 'code=\[[^]]*' build/compile_commands.json | grep -oE '(sm|compute)_\w+' | )"
        "LC_ALL=C sort -u | xargs");
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return run.out.substr(0, run.out.find('\n'));
  }

  static constexpr const char* kRun = "\"$root/scripts/run\"";
  static constexpr const char* kAll = "compute_90 sm_75 sm_80 sm_90 sm_90a";
  Shell shell_;
};

TEST_F(Build, RunFollowsTheMachinesCards) {
  EXPECT_EQ(code_after(kRun, "9.0 9.0"), "compute_90 sm_90 sm_90a");
  EXPECT_EQ(code_after(kRun, "8.9"), "compute_80 sm_80");
  EXPECT_EQ(code_after(kRun, ""), "compute_80 sm_80");
  EXPECT_EQ(code_after(kRun, "7.5"), "compute_75 compute_80 sm_75");
  EXPECT_EQ(code_after(kRun, "12.0 8.6"), "compute_80 compute_90 sm_80");
  EXPECT_EQ(code_after("\"$root/scripts/build\"", "8.6"), kAll);
  EXPECT_EQ(code_after(kRun, "8.6"), kAll);
}

TEST_F(Build, PlainCmakeIsForAllCardsEvenAfterRun) {
  EXPECT_EQ(code_after(kRun, "8.0"), "compute_80 sm_80");
  EXPECT_EQ(code_after("cmake -S \"$root\" -B build", "8.0"), kAll);
}

TEST_F(Build, RunIsForAllCardsWhereItCanNameNone) { EXPECT_EQ(code_after(kRun, "N/A"), kAll); }

}  // namespace
}  // namespace gemmflops::test
