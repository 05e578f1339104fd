// Which cards the scripts build for. They configure in earnest, and compile nothing.
#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

class Build : public ::testing::Test {
 protected:
  void SetUp() override {
    if (GEMMFLOPS_CUDA_VERSION == 0) GTEST_SKIP() << "needs a build with CUDA";
    shell_.write("bin/nvidia-smi", "#!/bin/sh\n[ -n \"$CARDS\" ] && printf '%s\\n' $CARDS\n");
    shell_.write("bin/cmake", "#!/bin/sh\n[ \"$1\" = --build ] || exec \"$REAL_CMAKE\" \"$@\"\n");
    shell_.write("bin/dpkg-query", "#!/bin/sh\nprintf installed\n");
    shell_.write("build/gemmflops", "#!/bin/sh\n");
  }

  /// Runs the command on a machine with these cards, and gives what it printed.
  std::string run(const std::string& command, const std::string& cards = "") {
    const Finished finished = shell_.run(
        "set -e; chmod +x bin/* build/gemmflops; unset CUDAARCHS CUDACXX CUDA_HOME CUDA_PATH "
        "GEMMFLOPS_WERROR; "
        "root='" GEMMFLOPS_SOURCE_DIR
        "'; "
        "export REAL_CMAKE=$(command -v cmake) PATH=$PWD/bin:$PATH GEMMFLOPS_BUILD_DIR=$PWD/build "
        "CARDS='" +
        cards + "'; " + command + " 2>&1");
    EXPECT_EQ(finished.exit_code, 0) << finished.out;
    return finished.out;
  }

  /// The code that the build has for the files whose commands match.
  [[nodiscard]] std::string code(const std::string& pattern = "") const {
    const std::string out =
        shell_
            .run(
                "grep '" + pattern + "' build/compile_commands.json | " +
                R"(grep -o 'code=\[[^]]*' | grep -oE '(sm|compute)_\w+' | LC_ALL=C sort -u | xargs)")
            .out;
    return out.substr(0, out.find('\n'));
  }

  [[nodiscard]] std::string code_after(const std::string& command, const std::string& cards) {
    run(command, cards);
    return code();
  }

  static constexpr const char* kRun = "\"$root/scripts/run\"";
  static constexpr const char* kAll =
      GEMMFLOPS_CUDA_VERSION >= 13000
          ? "compute_90 sm_100 sm_110 sm_120 sm_75 sm_80 sm_89 sm_90 sm_90a"
      : GEMMFLOPS_CUDA_VERSION >= 12080 ? "compute_90 sm_100 sm_120 sm_75 sm_80 sm_89 sm_90 sm_90a"
                                        : "compute_90 sm_75 sm_80 sm_89 sm_90 sm_90a";
  Shell shell_;
};

TEST_F(Build, RunFollowsTheMachinesCards) {
  EXPECT_EQ(code_after(kRun, "9.0 9.0"), "compute_90 sm_90 sm_90a");
  EXPECT_EQ(code_after(kRun, "8.9"), "compute_89 sm_89");
  EXPECT_EQ(code_after(kRun, ""), "compute_89 sm_89");
  EXPECT_EQ(code_after(kRun, "8.7"), "compute_87 sm_87");
  EXPECT_EQ(code_after(kRun, "7.5"), "compute_75 sm_75");
  EXPECT_EQ(code_after(kRun, "99.0 8.6"), "compute_80 compute_90 sm_80");
  if (GEMMFLOPS_CUDA_VERSION >= 12080) {
    EXPECT_EQ(code_after(kRun, "12.1"), "compute_120 sm_120");
  }
  EXPECT_EQ(code_after("\"$root/scripts/build\"", "8.6"), kAll);
  EXPECT_EQ(code_after(kRun, "8.6"), kAll);
}

TEST_F(Build, PlainCmakeIsForAllCardsEvenAfterRun) {
  EXPECT_EQ(code_after(kRun, "8.0"), "compute_80 sm_80");
  EXPECT_EQ(code_after("cmake -S \"$root\" -B build", "8.0"), kAll);

  run("cmake -S \"$root\" -B build '-DCMAKE_CUDA_ARCHITECTURES=75-real;87-real;120-real'");
  EXPECT_EQ(code("/mma/mma.cu"), "sm_120 sm_75 sm_87");
  EXPECT_EQ(code(), "sm_120 sm_75 sm_87 sm_90a");
}

TEST_F(Build, AnOldNvccIsPassedOverAndANewOneIsFoundLater) {
  shell_.write("bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.5, V11.5.119'\n");
  const std::string alone = run("CUDACXX=nvcc " + std::string(kRun), "N/A");
  EXPECT_TRUE(contains(alone, "bin/nvcc: it is CUDA 11.5") && contains(alone, "the CPU alone"));
  EXPECT_EQ(code(), "");
  EXPECT_EQ(run("CUDACXX=nvcc " + std::string(kRun), "N/A"), "") << "it configured again";
  // The old one is still first on the PATH. Where no card can be named, the build is for all.
  EXPECT_TRUE(contains(run(kRun, "N/A"), "passing over"));
  EXPECT_EQ(code(), kAll);
}

}  // namespace
}  // namespace gemmflops::test
