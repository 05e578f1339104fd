#include <algorithm>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

class Plugins : public ::testing::Test {
 protected:
  /// Writes a starter under this name, with one piece of it replaced.
  void write_starter(const std::string& name, const char* old_part = "// A",
                     const std::string& new_part = "// A") const {
    const std::string text = read_file(GEMMFLOPS_SOURCE_DIR "/docs/examples/my_kernel" +
                                       std::filesystem::path(name).extension().string());
    ASSERT_TRUE(contains(text, old_part));
    shell_.write(name, "#include <cstdlib>\n#include <unistd.h>\n#line 1\n" +
                           replace_all(text, old_part, new_part));
  }
  [[nodiscard]] bool has_gpu() const {
    return shell_.run("gemmflops kernels --device 0").exit_code == 0;
  }
  [[nodiscard]] bool has_nvcc() const {
    return shell_.run("command -v nvcc || test -x /usr/local/cuda/bin/nvcc").exit_code == 0;
  }

  Shell shell_;
};

constexpr const char* kOddName = "-a b/$(touch pwned) `touch pwned`;'\"é";

TEST_F(Plugins, TheCpuStarterRunsBesideBlasAndDeclinesWithAReason) {
  write_starter(kOddName + std::string(".cpp"));
  const Finished run = shell_.run(
      "mkdir t; for f in ./-a*/*; do TMPDIR=$PWD/t gemmflops --samples 2 --peak 1e6 "
      "--plugin=\"${f#./}\" "
      "--shape 31x33x17 --dtype fp32,fp64 --alpha 2 --beta 3 --json; done; rmdir t");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_TRUE(rows[0].ok() && rows[0].baseline == "blas" && contains(rows[0].kernel, "$(touch"))
      << show(rows[0]);
  EXPECT_TRUE(failed_as(rows[2], status::kUnsupported, "this kernel takes fp32"));
  EXPECT_EQ(shell_.run("find . -name pwned").out, "");
}

TEST_F(Plugins, FaultyOnesGetTheirOwnRows) {
  write_starter("tiled.cpp", "int64_t i = 0", "int64_t i = 1");
  write_starter("crashes.cpp", "  const auto* a", "  std::abort(); const auto* a");
  write_starter("hangs.cpp", "  if (p->dtype", "  pause(); if (p->dtype");
  write_starter("dies.cpp", "// A", "static int early = (std::abort(), 0); // A");
  write_starter("fails.cpp", "  const auto* a", "  return \"no luck\"; const auto* a");
  const Finished run = shell_.run(
      "gemmflops $QUICK --n 16 --max-time 0.1 --json "
      "--plugin={tiled,crashes,hangs,dies,fails}.cpp");
  EXPECT_EQ(run.exit_code, 4) << run.err;
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 6U);
  EXPECT_TRUE(rows[0].kernel == "tiled.cpp" && failed_as(rows[0], status::kWrong, "C["));
  EXPECT_TRUE(failed_as(rows[1], status::kError, "crashed") &&
              failed_as(rows[2], status::kError, "hung"));
  EXPECT_TRUE(failed_as(rows[3], status::kError, "crashed") &&
              failed_as(rows[4], status::kError, "no luck"));
  EXPECT_TRUE(rows[5].ok());
}

TEST_F(Plugins, OneThatWorksOnlyWhenItsInputsChangeIsWrong) {
  write_starter("starter.cpp");
  shell_.write("memo.cpp", R"(#include <gemmflops_plugin.h>
    #include <algorithm>
    #include <map>
    #include <vector>
    #define gemmflops_plugin starter
    #include "starter.cpp"
    #undef gemmflops_plugin
    const char* remember(const gemmflops_problem* p, const gemmflops_operands* x) {
      static std::map<float, std::vector<float>> seen;
      auto& known = seen[*(const float*)x->a];
      float* c = (float*)x->c;
      if (known.empty()) launch(p, x), known.assign(c, c + p->m * p->n);
      std::copy(known.begin(), known.end(), c);
      return nullptr;
    }
    const gemmflops_kernel gemmflops_plugin = {1, GEMMFLOPS_CPU, nullptr, nullptr, remember};)");
  const std::vector<Row> rows = shell_
                                    .run(
                                        "gemmflops $QUICK --plugin={memo,starter}.cpp --shape "
                                        "32x32x8192 --cache cold,warm --json")
                                    .rows();
  ASSERT_EQ(rows.size(), 6U);
  for (const Row& row : rows) {
    EXPECT_TRUE(row.kernel == "memo"
                    ? bool(failed_as(row, status::kWrong, "doesn't do the work each time"))
                    : row.ok())
        << show(row);
  }
}

TEST_F(Plugins, ALibraryFromCGetsItsWorkspace) {
  shell_.write("scaled.c", R"(#include <gemmflops_plugin.h>
    static size_t bytes(const struct gemmflops_problem* p) { return 4 * p->k; }
    static const char* dot(const struct gemmflops_problem* p, const struct gemmflops_operands* x) {
      float *terms = x->workspace, sum = 0;
      for (int i = 0; i < p->k; ++i) sum += terms[i] = ((const float*)x->a)[i] * ((const float*)x->b)[i];
      *(float*)x->c = sum;
      return 0;
    }
    const struct gemmflops_kernel gemmflops_plugin = {VERSION, GEMMFLOPS_CPU, 0, bytes, dot};)");
  const auto run = [&](const std::string& flags) {
    return shell_.run("cc -std=c99 -shared -fPIC -I '" GEMMFLOPS_SOURCE_DIR
                      "/include' scaled.c -o dot.so " +
                      flags + " && gemmflops $QUICK --plugin dot.so --shape 1x1x99 --json");
  };
  EXPECT_TRUE(run("-DVERSION=1").rows().at(0).ok());
  EXPECT_TRUE(contains(run("-DVERSION=3").err, "interface version 3"));
  const Finished unnamed = run("-DVERSION=1 -Dgemmflops_plugin=other");
  EXPECT_TRUE(unnamed.exit_code == 2 && contains(unnamed.err, "defines no gemmflops_plugin"));
}

TEST_F(Plugins, OneFromBeforeVersionTwoGetsNoNewAxis) {
  write_starter("source.cpp");
  // As version 1's header laid it out, with something else behind it.
  shell_.write("binary.c", R"(static const char* fail(void) { return "it was launched"; }
    const struct { int version, device; void *decline, *bytes, *launch; unsigned after; }
    gemmflops_plugin = {1, 0, 0, 0, fail, ~0u};)");
  shell_.write("new.json", R"({"n": 16, "cases": [{"lda": 16}, {"epilogue": "relu"}, {"ldc": 17},
    {"experts": 2}, {"dtype": "bf16", "out-dtype": "fp32"}, {"dtype": "fp8", "scale": "row"},
    {"dtype": "fp8-e5m2"}]})");
  const Finished run = shell_.run(
      "cc -shared -fPIC binary.c -o binary.so && gemmflops $QUICK --config new.json --json "
      "--plugin source.cpp --plugin binary.so --plugin-flag=-W{extra,error}");
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 21U) << run.err;
  EXPECT_TRUE(rows[0].ok() && failed_as(rows[1], status::kError, "it was launched"));
  for (const Row& row : std::span(rows).subspan(3)) {
    EXPECT_TRUE(row.kernel == "blas" || row.kernel == "onednn" ||
                failed_as(row, status::kUnsupported, "gemmflops_plugin.takes"))
        << show(row);
  }
}

TEST_F(Plugins, TheExpertStartersTakeWhatTheyDeclare) {
  const auto expect_right = [&](const std::string& file, const std::string& flags) {
    const Finished run =
        shell_.run("gemmflops --plugin '" GEMMFLOPS_SOURCE_DIR "/docs/examples/" + file +
                   "' --shape 9x144x272 --experts 1,12 --epilogue relu,bias-gelu --lda 288 --ldb "
                   "304 --ldc 160 "
                   "--beta 2 --json " +
                   flags);
    ASSERT_EQ(run.exit_code, 0) << run.err;
    for (const Row& row : run.rows())
      EXPECT_TRUE(row.ok() || row.kernel != "expert_layer") << show(row);
  };
  expect_right("expert_layer.cpp", "$QUICK --samples 8");
  if (has_gpu())
    expect_right("expert_layer.cu", "--samples 2 --dtype fp8 --scale none,tensor,row,block");
}

TEST_F(Plugins, ResumingMeasuresAChangedOneAgain) {
  write_starter("mine.cpp", "int64_t i = 0", "int64_t i =\n#include \"my $ #dir/first.h\"\n");
  shell_.write("my $ #dir/first.h", "0");
  const auto resume = [&](const std::string& before, const std::string& flags = "") {
    return shell_.run(
        before + "; gemmflops $QUICK --n 16 --plugin $PWD/mine.cpp -o a.csv --resume " + flags);
  };
  EXPECT_EQ(resume("true").exit_code, 0);
  EXPECT_TRUE(
      contains(resume("cp -r my* mine.cpp a.csv $(mktemp -dp .); cd tmp.*").err, "with 2 rows"));
  EXPECT_EQ(resume("echo 1 >my*/first.h").exit_code, 4);
  EXPECT_EQ(resume("echo FIRST >my*/first.h", "--plugin-flag=-DFIRST=0 --plugin-flag=-w").exit_code,
            0);
  const std::vector<Row> rows = shell_.rows_in("a.csv");
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_TRUE(rows[0].plugin_digest && !rows[0].plugin_flags && !rows[1].plugin_digest);
  EXPECT_TRUE(rows[2].status == status::kWrong && rows[2].plugin_digest != rows[0].plugin_digest);
  EXPECT_TRUE(rows[3].ok() && rows[3].speedup && rows[3].plugin_flags == "-DFIRST=0; -w");
  EXPECT_TRUE(contains(shell_.run("gemmflops report a.csv").out, "mine [-DFIRST=0; -w "));
}

TEST_F(Plugins, TheDigestFollowsWhatIsLinkedAndLoaded) {
  write_starter("mine.cpp", "int64_t i = 0", "int64_t i = ({ int first(); first(); })");
  const Finished run = shell_.run(R"(
    digest() { gemmflops --device cpu --n 8 --once --json "$@" | grep -o 'fnv-[0-9a-f]*'; }
    for step in 1 1 2; do
      echo "int first() { return 0; } int step = $step;" >part.cpp
      c++ -c -fPIC part.cpp && ar rcsD libpart.a part.o && c++ -shared part.o -o libloaded.so
      [ -e mine.so ] || c++ -shared -fPIC -I ')" GEMMFLOPS_SOURCE_DIR
                                  R"(/include' mine.cpp ./libloaded.so -o mine.so
      digest --plugin mine.cpp --plugin-flag=-L. --plugin-flag=-lpart
      digest --plugin mine.so
    done
    echo >>mine.so; digest --plugin mine.so)");
  const std::vector<std::string_view> digests = split(trim(run.out), '\n');
  ASSERT_EQ(digests.size(), 7U) << run.err;
  EXPECT_TRUE(digests[0] == digests[2] && digests[1] == digests[3]) << run.out;
  EXPECT_TRUE(digests[4] != digests[0] && digests[5] != digests[1] && digests[6] != digests[5])
      << run.out;
}

TEST_F(Plugins, CompilerErrorsAreShownAsGiven) {
  for (const std::string extension : {".cpp", ".cu"}) {
    if (extension == ".cu" && !has_nvcc()) GTEST_SKIP() << "needs nvcc";
    write_starter("my dir/bad" + extension, "// A", "int x = MISSING; // A");
    const Finished run = shell_.run("gemmflops --plugin 'my dir/bad" + extension + "'");
    EXPECT_TRUE(run.exit_code == 2 && run.out.empty() && contains(run.err, "MISSING"));
    EXPECT_TRUE(contains(run.err, "my dir/bad" + extension + (extension == ".cu" ? "(1)" : ":1:")));
    EXPECT_EQ(
        shell_.run("gemmflops --dry-run --plugin-flag=-DMISSING=1 --plugin my*/bad" + extension)
            .exit_code,
        0);
  }
}

TEST_F(Plugins, TheGpuStarterCompilesUnderAnyNameWithItsOwnIncludes) {
  if (!has_nvcc()) GTEST_SKIP() << "needs nvcc";
  write_starter(kOddName + std::string(".cu"), "// A", "#include \"beside.h\" // A");
  shell_.write("-a b/beside.h", "");
  const Finished run = shell_.run("gemmflops --plugin ./-a*/*.cu --dry-run");
  EXPECT_TRUE(run.exit_code == 0 && contains(run.out, "; cublas")) << run.err;
  EXPECT_EQ(shell_.run("find . -name pwned").out, "");
}

TEST_F(Plugins, CudaIsAskedWhatToCompileForOnlyWhereTheCardsDiffer) {
  write_starter("mine.cu");
  const auto compile_on = [&](const std::string& majors) {
    return shell_.run(
        "CUDACXX=echo LD_LIBRARY_PATH=$FAKE_DRIVER:$LD_LIBRARY_PATH FAKE_DRIVER_LOG=asked "
        "FAKE_MAJORS=" +
        majors + " gemmflops --plugin mine.cu --device 0 --dry-run");
  };
  EXPECT_TRUE(contains(compile_on("99").err, "code=sm_90a"));
  EXPECT_FALSE(shell_.exists("asked"));
  EXPECT_FALSE(contains(compile_on("98").err, "code=sm_"));
  EXPECT_TRUE(shell_.exists("asked"));
}

TEST_F(Plugins, OnAGpuOnlyWorkThatIsTimedCanPass) {
  if (!has_gpu()) GTEST_SKIP() << "needs a GPU";
  constexpr const char* kLaunch = "multiply<<<blocks, TILE, 0, cudaStream_t(x->stream)>>>";
  const std::string on_other =
      "static cudaStream_t other; if (!other) cudaStreamCreateWithFlags(&other, "
      "cudaStreamNonBlocking); "
      "multiply<<<blocks, 256, 0, other>>>";
  write_starter("starter.cu");
  write_starter("strays.cu", kLaunch, on_other);
  write_starter("decoy.cu", kLaunch,
                "cudaMemsetAsync(x->c, 0, 1, cudaStream_t(x->stream)); " + on_other);
  write_starter("waits.cu", kLaunch, "cudaDeviceSynchronize(); multiply<<<blocks, 256>>>");
  write_starter("faults.cu", "c[index] =", "c[index - (int64_t{1} << 40)] =");
  write_starter("hangs.cu", "  float sum = 0;", "  float sum = 0; while (clock64() != 0) {}");
  const Finished run = shell_.run(
      "gemmflops --n 1024 --max-time 1 --json "
      "--plugin={starter,strays,waits,decoy,faults,hangs}.cu");
  EXPECT_EQ(run.exit_code, 4) << run.err;
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 7U);
  EXPECT_TRUE(rows[0].ok() && rows[0].baseline == "cublas" &&
              (!rows[0].notes || rows[0].time_is_disturbed()))
      << show(rows[0]);
  EXPECT_TRUE(rows[0].launches == 1 && rows[0].grid == "4096x1x1" && rows[0].block == "256x1x1" &&
              rows[0].registers > 0 && rows[0].occupancy_pct > 0)
      << show(rows[0]);
  for (const Row& row : {rows[1], rows[2]})
    EXPECT_TRUE(row.ok() && contains(row.notes, "device-wide synchronise")) << show(row);
  EXPECT_TRUE(failed_as(rows[3], status::kWrong, "C["));
  EXPECT_TRUE(failed_as(rows[4], status::kError, "illegal") &&
              failed_as(rows[5], status::kError, "hung"));
  EXPECT_TRUE(rows[6].ok());
}

}  // namespace
}  // namespace gemmflops::test
