#include <fmt/format.h>

#include "tests/support/cases.hpp"
#include "tests/support/shell.hpp"

namespace gemmflops::test {
namespace {

#define EXAMPLES "'" GEMMFLOPS_SOURCE_DIR "/docs/examples'"

class Python : public ::testing::Test {
 protected:
  void SetUp() override {
    if (shell_.run("\"${GEMMFLOPS_PYTHON:-python3}\" -c 'import numpy, ml_dtypes'").exit_code != 0)
      GTEST_SKIP() << "needs NumPy and ml_dtypes";
  }

  void write_kernel(const std::string& name, const std::string& body,
                    const std::string& top = "") const {
    shell_.write(name, fmt::format("import os, sys, time, numpy as np\ndevice = 'cpu'\n{}\n"
                                   "def launch(a, b, c):\n  {}\n",
                                   top, body));
  }

  Shell shell_;
};

TEST_F(Python, TheStarterIsRightInEveryLayoutAndDeclinesWithAReason) {
  const Finished run = shell_.run(
      "mkdir 'é \"x'; cp " EXAMPLES
      "/my_numpy_kernel.py é*; LC_ALL=C gemmflops --samples 2 "
      "--peak 1e6 --plugin é*/*.py --shape 31x33x17 --layout nn,nt,tn,tt --dtype fp32,fp16 "
      "--lda 40 --ldb 41 --ldc 42 --json");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  ASSERT_EQ(run.rows().size(), 16U);
  for (const Row& row : run.rows()) {
    if (row.kernel != "my_numpy_kernel") continue;
    EXPECT_TRUE(row.dtype == "fp32" ? row.speedup && contains(row.variant, "numpy")
                                    : row.reason == "this kernel takes fp32 and fp64")
        << show(row);
  }
}

TEST_F(Python, ALaunchGetsWhatItsParametersNameAndNoCaseThatNeedsMore) {
  write_kernel("plain.py", "np.matmul(a, b, out=c)");
  shell_.write("full.py", R"(import numpy as np
device = "cpu"
def scaled(x, scales, blocks):
    x = x.astype(np.float64)
    if scales is None: return x
    for axis, block in zip((-2, -1), blocks):
        if scales.shape[axis] not in (1, x.shape[axis]):
            scales = scales.repeat(block, axis).take(range(x.shape[axis]), axis)
    return x * scales
def launch(a, b, c, alpha, beta, c0, bias, activation, a_scales, b_scales, expert_offsets, batch):
    a, b = scaled(a, a_scales, (1, 128)), scaled(b, b_scales, (128, 128))
    if expert_offsets is None:
        x = a @ b
    else:
        expert = np.arange(len(b)).repeat(np.diff(expert_offsets))
        x = np.einsum("mk,mkn->mn", a, b[expert])
        bias = None if bias is None else bias[expert]
    x = alpha * x + (beta * c0 if beta else 0) + (0 if bias is None else bias.astype(np.float64))
    c[...] = np.maximum(x, 0) if activation == "relu" else x
)");
  shell_.write("cases.json", R"({"shape": "5x144x272", "cases": [{"alpha": 2}, {"beta": 3},
    {"batch": 3, "layout": "tt", "ldc": 150}, {"epilogue": "bias-relu", "experts": [1, 4]},
    {"dtype": "fp8-e5m2", "scale": ["tensor", "row", "block"], "experts": [1, 3]}]})");
  const Finished run =
      shell_.run("gemmflops $QUICK --config cases.json --plugin={full,plain}.py --json");
  ASSERT_EQ(run.exit_code, 0) << run.err;
  int right = 0;
  for (const Row& row : run.rows()) {
    right += row.kernel == "full" && row.ok() ? 1 : 0;
    EXPECT_TRUE(row.kernel != "plain" || failed_as(row, status::kUnsupported, "no parameter named"))
        << show(row);
  }
  EXPECT_EQ(right, 11) << run.out;
}

TEST_F(Python, NumPyKeepsItsOwnBlas) {
  const Finished run = shell_.run(
      "LD_DEBUG=bindings gemmflops --n 64 --once --plugin " EXAMPLES
      "/my_numpy_kernel.py 2>&1 | grep 'binding file [^ ]*numpy.libs/[^ ]*blas' >bound;"
      "[ -s bound ] || exit 77; grep ' to [^ ]*blas' bound | grep -vc ' to [^ ]*numpy.libs/'");
  if (run.exit_code == 77) GTEST_SKIP() << "needs a NumPy that brings its own";
  EXPECT_EQ(run.out, "0\n");
}

TEST_F(Python, FaultyOnesGetTheirOwnRows) {
  write_kernel("short.py", "c[:] = a[:, 1:] @ b[1:]");
  write_kernel("returns.py", "return a @ b");
  write_kernel("spoils.py", "c[:] = a @ b; b[0, 0] += 1");
  write_kernel("overruns.py",
               "c[:] = a @ b; np.lib.stride_tricks.as_strided(c, (17, 16))[16, 0] = 1");
  write_kernel("remembers.py", "c[:] = seen.setdefault(a.ctypes.data, a @ b)", "seen = {}");
  write_kernel("raises.py", "inner()", "def inner(): raise ValueError('no luck')");
  write_kernel("exits.py", "sys.exit(0)");
  write_kernel("crashes.py", "os.abort()");
  write_kernel("hangs.py", "time.sleep(1000)");
  write_kernel("unborn.py", "pass", "1 / 0");
  write_kernel("lacks.py", "import no_such_package");
  const Finished run = shell_.run(
      "gemmflops $QUICK --n 16 --max-time 0.1 --max-compile-time 2 --json --plugin={crashes,hangs,"
      "short,returns,spoils,overruns,remembers,raises,exits,unborn,lacks}.py");
  EXPECT_EQ(run.exit_code, 4) << run.err;
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 12U);
  EXPECT_TRUE(failed_as(rows[0], status::kError, "crashed"));
  EXPECT_TRUE(failed_as(rows[1], status::kError, "hung"));
  for (const Row& row : std::span(rows).subspan(2, 5))
    EXPECT_EQ(row.status, status::kWrong) << show(row);
  EXPECT_TRUE(failed_as(rows[7], status::kError,
                        "ValueError: no luck (traceback: raises.py:5 in launch: inner() > "
                        "raises.py:3 in inner"));
  EXPECT_TRUE(failed_as(rows[8], status::kError, "SystemExit"));
  EXPECT_TRUE(failed_as(rows[9], status::kError, "ZeroDivisionError"));
  EXPECT_TRUE(failed_as(rows[10], status::kError, "needs the Python package 'no_such_package'"));
  EXPECT_TRUE(rows[11].ok());
}

TEST_F(Python, OneThatWorksOnlyWhenItsInputsChangeIsWrong) {
  write_kernel(
      "memo.py",
      "key = a[0, :8].tobytes()\n  if key not in seen: seen[key] = a @ b\n  c[:] = seen[key]",
      "seen = {}");
  const Finished run = shell_.run("gemmflops $QUICK --plugin memo.py --shape 32x32x8192 --json");
  EXPECT_TRUE(failed_as(run.rows().at(0), status::kWrong, "doesn't do the work each time"));
}

TEST_F(Python, CompilingIsNeitherTimedNorAHang) {
  write_kernel("compiles.py", "if not done: done.append(time.sleep(4.5))\n  c[:] = a @ b",
               "done = []; print('imported')");
  const Finished run =
      shell_.run("gemmflops $QUICK --plugin compiles.py --n 16 --max-time 1 --json");
  const Row row = run.rows().at(0);
  EXPECT_TRUE(row.ok() && row.samples == 2) << show(row);
  EXPECT_TRUE(contains(run.err, "imported"));
}

TEST_F(Python, DefinesOverrideItsGlobalsAndEachFileHasItsOwnNeighbours) {
  for (const std::string folder : {"one", "two"}) {
    shell_.write(folder + "/helper.py", "NAME = '" + folder + "'");
    write_kernel((std::filesystem::path(folder) / folder).concat(".py"), "pass",
                 "import helper\nA, B = 0, 0\nassert A != 3\nTWICE = 2 * A\n"
                 "def decline(p): return f'{helper.NAME} {TWICE} {B!r} {p.k}'");
  }
  const std::string sweep =
      "gemmflops $QUICK --n 8 --plugin={one/one,two/two}.py --define A=3,4 --define B=x --json";
  const std::vector<Row> rows = shell_.run(sweep).rows();
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_TRUE(failed_as(rows[0], status::kError, "AssertionError"));
  EXPECT_TRUE(rows[1].kernel == "one[A=4,B=x]" && rows[1].reason == "one 8 'x' 8") << show(rows[1]);
  EXPECT_EQ(rows[3].reason, "two 8 'x' 8");
  const std::vector<Row> changed = shell_.run("echo >>two/helper.py;" + sweep).rows();
  EXPECT_EQ(changed.at(1).plugin_digest, rows[1].plugin_digest);
  EXPECT_NE(changed.at(3).plugin_digest, rows[3].plugin_digest);
}

TEST_F(Python, WhatCanNeverRunIsRefusedInPlainWords) {
  for (const auto& [text, message] :
       {std::pair{"import no_such_package", "needs the Python package 'no_such_package'"},
        {"def launch(a, b, c:", "SyntaxError"},
        {"device = 'cpu'", "defines no launch"},
        {"device = 'tpu'; launch = print", "sets device to 'tpu'"}}) {
    shell_.write("bad.py", text);
    const Finished run = shell_.run("gemmflops --plugin bad.py");
    EXPECT_TRUE(run.exit_code == 2 && contains(run.err, message)) << run.err;
  }
  for (const std::string python : {"./none", "false"}) {
    EXPECT_TRUE(
        contains(shell_.run("GEMMFLOPS_PYTHON=" + python + " gemmflops --plugin bad.py").err,
                 "needs Python 3.10"));
  }
}

TEST_F(Python, OnAGpuTritonAndPyTorchAreTimedInAGraph) {
  if (shell_
          .run("gemmflops kernels --device 0 && \"${GEMMFLOPS_PYTHON:-python3}\" -c 'import torch, "
               "triton'")
          .exit_code != 0)
    GTEST_SKIP() << "needs a GPU, PyTorch and Triton";
  shell_.write("copies.py", "def launch(a, b, c): c.copy_(a @ b)");
  shell_.write("waits.py", "def launch(a, b, c): c.copy_(a @ b); c[0, 0].item()");
  shell_.write("short.py", "def launch(a, b, c): c.copy_(a[:, 1:] @ b[1:])");
  const Finished run = shell_.run("gemmflops --n 1024 --dtype bf16 --json --plugin " EXAMPLES
                                  "/my_kernel.py --plugin={copies,waits,short}.py");
  const std::vector<Row> rows = run.rows();
  ASSERT_EQ(rows.size(), 5U) << run.err;
  for (const Row& row : {rows[0], rows[1]}) EXPECT_TRUE(row.ok() && row.clock_mhz) << show(row);
  EXPECT_TRUE(rows[2].ok() && contains(rows[2].notes, "device-wide synchronise")) << show(rows[2]);
  EXPECT_TRUE(failed_as(rows[3], status::kWrong, "C["));
}

}  // namespace
}  // namespace gemmflops::test
