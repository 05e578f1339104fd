
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <tuple>

#include "cmd/commands.hpp"
#include "core/axes.hpp"
#include "core/version.hpp"
#include "plan/read/suite.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

constexpr const char* kDescription =
    "Multiplies matrices, C(m×n) = alpha·A(m×k)·B(k×n) + beta·C0, checks the result, and reports\n"
    "GFLOPS (2·m·n·k over the time) against the device's peak.";

// Printed by us, since newer versions of CLI11 reflow a footer.
constexpr std::string_view kFooter = R"(
SIZES: 4096, 4k (×1024), 512,1000 (a list), 256:8192:x2 (doubling), 1024:4096:128 (a step).
Lists are crossed.
Suites: {}

Examples:
  gemmflops --n 4096
  gemmflops --n 256:8192:x2 --dtype bf16,fp32 -o sweep.csv
  gemmflops --m 2048 --n 50257,50304 --k 768 --dtype bf16 --layout nt --kernel cublas --json
  gemmflops --shapes model.csv --dtype bf16 --kernel tuned,vendor -o run.csv -o run.html --resume
  gemmflops --model Qwen3-30B-A3B/config.json --tokens 16,4096 --advise -o report.html
  CUBLASLT_LOG_LEVEL=2 CUBLASLT_LOG_FILE=app.log ./app; gemmflops --shapes app.log --kernel cublas
  gemmflops --config llm -o today.json && gemmflops compare last-month.json today.json
  gemmflops --plugin my_kernel.cu --n 4096
  srun --ntasks-per-node=1 --kill-on-bad-exit=0 gemmflops --config node-check -o 'out/{{host}}.jsonl'
  gemmflops check out/*.jsonl --hosts hosts.txt --min-peak-pct 55

Exit: 0 measured, 1 compare or check found a fault, 2 bad input, 3 could not measure or save,
4 a kernel was wrong, crashed or hung.
)";

/// Declares flags under one heading of the help. Values stay text, for src/plan to judge.
class FlagGroup {
 public:
  FlagGroup(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  void list(const char* name, std::vector<std::string>& entries, const char* type,
            const char* help) const {
    add(name, type, help, [&entries](const std::string& text) { entries.push_back(text); });
  }

  void value(const char* name, auto& target, const char* type, const char* help) const {
    add(name, type, help, [&target](const std::string& text) { target = text; });
  }

  void flag(const char* name, auto& target, const char* help) const {
    app_.add_flag_callback(name, [&target] { target = true; }, help)->group(heading_);
  }

  void axis(const std::string& flag, Request& request) const {
    constexpr std::array kTypes{"SIZES", "LIST", "NUMBER", "N", "TEXT"};  // By Axis::Takes.
    const Axis& axis = *find_axis(flag);
    add(("--" + flag).c_str(), kTypes.at(axis.takes), axis.help,
        [flag, &request](const std::string& text) { request.axes[flag].push_back(text); });
  }

  /// The words that are no flags.
  void words(const char* name, std::vector<std::string>& entries, const char* help) const {
    const auto take = [&entries](const CLI::results_t& texts) {
      entries = texts;
      return true;
    };
    app_.add_option(name, take, help)->expected(0, -1)->allow_extra_args();
  }

 private:
  void add(const char* name, const char* type, const char* help,
           const std::function<void(const std::string&)>& take) const {
    const auto take_each = [take](const CLI::results_t& texts) {
      for (const std::string& text : texts) take(text);
      return true;
    };
    app_.add_option(name, take_each, help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->group(heading_);
  }

  CLI::App& app_;
  std::string heading_;
};

constexpr const char* kDeviceHelp =
    "auto (default: GPU 0, or the CPU without a driver), cpu, 0, 1, ...";

constexpr const char* kFormatHelp = "text (default), json, jsonl, csv, markdown, html, svg";
constexpr const char* kFilesHelp = "Results in JSON, JSON Lines or CSV; - is standard input";

void declare(CLI::App& app, MeasureFlags& flags) {
  Request& request = flags.request;
  const FlagGroup common(app, "Common");
  constexpr std::array kCommonAxes{"n", "m", "k", "dtype", "layout"};
  for (const char* axis : kCommonAxes) common.axis(axis, request);
  common.list("--kernel", request.kernel, "LIST",
              "From `gemmflops kernels`; vendor, all, tuned:3, cublas:all");
  common.list("--device", request.device, "LIST",
              "auto (GPU 0, or the CPU without a driver), cpu, 0, 0,1, cpu,0, all");
  common.list("-o,--output", flags.outputs, "FILE",
              "Also write .json, .jsonl, .csv, .xlsx, .md, .txt, .html or .svg");
  common.flag("--json", request.json, "Short for --format json");

  const FlagGroup cases(app, "Many cases");
  cases.list("--shape", request.shape, "MxNxK", "In place of --m, --n and --k; repeatable");
  cases.list("--shapes", request.shapes, "FILE",
             "A table with columns m, n and k, a BLAS log or a PyTorch trace");
  cases.value("--config", flags.config, "SUITE",
              "A JSON file of flags, or one of the suites below");
  cases.value("--model", request.model, "FILE", "A Hugging Face config.json, or its folder");
  cases.list("--tokens", request.tokens, "SIZES", "In one step of the model (default 16,4096)");
  cases.value("--tp", request.tp, "N", "One GPU's share of the model under tensor parallelism");
  cases.flag("--train", request.train, "The model's two backward products as well");
  cases.flag("--advise", request.advise, "Also measure nearby sizes, and list what they save");

  const FlagGroup problem(app, "More of the product");
  for (const Axis& axis : axes()) {
    if (std::ranges::count(kCommonAxes, axis.flag()) == 0 && axis.flag() != "cache")
      problem.axis(axis.flag(), request);
  }

  const FlagGroup plugins(app, "Your own kernel");
  plugins.list("--plugin", flags.plugins.files, "FILE", "A .cu, .cpp, .py or .so; repeatable");
  plugins.list("--plugin-flag", flags.plugins.compiler_flags, "FLAG",
               "For its compiler, as in --plugin-flag=-lcublas; repeatable");
  plugins.list("--define", flags.plugins.defines, "NAME=LIST",
               "A row for each value of a macro or global, as in TILE=32,64");
  plugins.value("--max-compile-time", flags.plugins.max_compile_time, "TIME",
                "For a Python kernel's import, or its first launch (default 5m)");

  const FlagGroup method(app, "Measuring");
  method.value("--sustain", request.sustain, "TIME",
               "Back-to-back load (60s, 5m) in place of bursts, with power and heat");
  method.flag("--transfers", request.transfers, "Also time the copies to the card and back");
  method.value("--baseline", request.baseline, "KERNEL",
               "What speedup is against (default: cuBLAS, or BLAS)");
  method.value("--cublas", flags.cublas, "PATH", "The cuBLASLt to load: its file, or a folder");
  method.axis("cache", request);
  method.value("--max-time", request.max_time, "TIME",
               "For one kernel on one case, besides filling and checking (default 10s)");
  method.value("--samples", request.samples, "N",
               "A fixed count (default: until the median settles)");
  method.flag("--once", request.once, "One checked launch and no timing, for profilers");
  method.value("--verify", request.verify, "MODE",
               "auto (default: all elements, or a second's worth), full");
  method.value("--peak", request.peak, "GFLOPS", "In place of the device's own peak");

  const FlagGroup output(app, "Output and long runs");
  output.value("--format", request.format, "FORMAT", kFormatHelp);
  output.flag("--append", request.append, "Add to the output files, in place of replacing them");
  output.flag("--resume", request.resume, "Run only what the output files lack");
  output.flag("--dry-run", request.dry_run, "List the cases, their memory and a rough duration");
  output.value("--shard", request.shard, "I/N|auto",
               "Take every Nth case from the Ith (0 first); auto asks srun or mpirun");
  output.flag("-q,--quiet", request.quiet, "No progress or notices");
}

void declare(const FlagGroup& options, KernelsFlags& flags) {
  options.value("--device", flags.device, "DEVICE", kDeviceHelp);
}

void declare(const FlagGroup& options, DeviceFlags& flags) {
  options.list("--device", flags.device, "LIST", "Default: every GPU, and the CPU");
  options.flag("--measure", flags.measure, "Also time bare arithmetic, memory and copies");
}

void declare(const FlagGroup& options, PrecisionFlags& flags) {
  options.words("WORDS", flags.words,
                "A function (sqrt, rsqrt, exp, log, div, fma, mul-add), then its values");
  options.value("--device", flags.device, "DEVICE", kDeviceHelp);
  options.value("--seed", flags.seed, "N", "For the survey's inputs (default 1)");
}

void declare(const FlagGroup& options, SampleFlags& flags) {
  options.value("--seed", flags.seed, "N", "Each gives other shapes (default 1)");
}

void declare(const FlagGroup& options, ReportFlags& flags) {
  options.words("FILES", flags.files, kFilesHelp);
  options.value("--format", flags.format, "FORMAT", kFormatHelp);
  options.list("-o,--output", flags.outputs, "FILE",
               "Write a .json, .jsonl, .csv, .xlsx, .md, .txt, .html or .svg instead; repeatable");
}

void declare(const FlagGroup& options, CompareFlags& flags) {
  options.words("FILES", flags.files, "The old result file, then the new");
  options.value("--tolerance", flags.tolerance, "PERCENT",
                "A change that still counts as the same (default 3)");
  options.flag("--strict", flags.strict, "Fail on a row that is too noisy to say, too");
}

void declare(const FlagGroup& options, CheckFlags& flags) {
  options.words("FILES", flags.files, kFilesHelp);
  options.value("--tolerance", flags.tolerance, "PERCENT",
                "How far under its model's median a card may be (default 10)");
  options.value("--min-peak-pct", flags.min_peak_pct, "PERCENT",
                "The least that a card's best row must reach");
  options.value("--expect", flags.expect, "N", "How many cards there must be");
  options.value("--hosts", flags.hosts, "FILE", "Hosts that must each have an ok row");
}

std::string version_line() {
  const std::optional<std::string> cuda = built_cuda_version();
  return std::string("gemmflops ") + kVersion + (cuda ? " (CUDA " + *cuda + ")" : " (CPU only)");
}

void refuse_misplaced_flags(const CLI::App& app, const std::string& command) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() == 0) continue;
    throw BadInput(fmt::format("{0} doesn't go before '{1}'; see gemmflops {1} --help",
                               option->get_name(), command));
  }
}

int dispatch(int argc, char** argv, const Toolbox& toolbox, Console& console) {
  CLI::App app(kDescription, "gemmflops");
  app.set_version_flag("--version", version_line());
  app.get_formatter()->column_width(27);
  MeasureFlags measure_flags;
  declare(app, measure_flags);
  app.require_subcommand(0, 1);
  std::optional<int> exit_code;
  // A command runs at the end of parsing, with the toolbox if it takes one.
  const auto add = [&]<class Flags, class... Context>(const char* name,
                                                      int (*run)(const Flags&, Context&...),
                                                      const char* description) {
    const auto flags = std::make_shared<Flags>();
    CLI::App* command = app.add_subcommand(name, description);
    const FlagGroup options(*command, "Options");
    declare(options, *flags);
    options.flag("--json", flags->json, "Write JSON");
    command->callback([&, name, run, flags] {
      refuse_misplaced_flags(app, name);
      exit_code = run(*flags, std::get<Context&>(std::tie(toolbox, console))...);
    });
  };
  add("kernels", kernels_command, "List the kernels, and what each takes here");
  add("device", device_command, "Describe each GPU and the CPU, with their peaks");
  add("precision", precision_command, "Compare the CPU's and the GPU's digits");
  add("sample", sample_command, "Draw 264 random shapes, as a file for --shapes");
  add("report", report_command, "Merge result files into a table, another format or a chart");
  add("compare", compare_command, "Hold new results against old ones; exit 1 on a loss");
  add("check", check_command, "Name slow, wrong or missing cards and hosts; exit 1 if any");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    console.result(app.help() + (app.get_subcommands().empty()
                                     ? fmt::format(kFooter, shipped_suite_names())
                                     : ""));
    return kExitOk;
  } catch (const CLI::CallForVersion& version) {
    console.result(std::string(version.what()) + '\n');
    return kExitOk;
  } catch (const CLI::ParseError& error) {
    throw BadInput(std::string(error.what()) + "; see gemmflops --help");
  }
  return exit_code ? *exit_code : measure_command(measure_flags, toolbox, console);
}

}  // namespace

int run_cli(int argc, char** argv, const Toolbox& toolbox) {
  // A closed pipe or a file size limit then fails the write, which we can answer.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  Console console(false);
  try {
    return dispatch(argc, argv, toolbox, console);
  } catch (const BadInput& error) {
    console.error(error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    console.error(error.what());
    return kExitNotMeasured;
  }
}

}  // namespace gemmflops
