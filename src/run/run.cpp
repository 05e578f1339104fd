#include "run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <utility>

#include "core/environment.hpp"
#include "results/resume.hpp"
#include "run/progress.hpp"
#include "run/supervisor.hpp"
#include "util/errors.hpp"
#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

volatile std::sig_atomic_t caught_signal = 0;

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    check_posix(sigaction(number, nullptr, &action), "sigaction");
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int caught) { caught_signal = caught; };
    check_posix(sigaction(number, &action, nullptr), "sigaction");
  }
}

/// Takes rows to standard output and the files. One that fails doesn't keep them from the others.
class Delivery {
 public:
  Delivery(const Destinations& destinations, std::span<const Row> resumed, bool several_devices,
           Console& console)
      : console_(console),
        remarks_(destinations.remarks),
        several_devices_(several_devices),
        writer_(destinations.standard_output, remarks_),
        resumed_(resumed.size()) {
    for (const std::string& name : destinations.files) {
      if (std::ranges::count(files_, target_of(name), &ResultFile::path) > 0)
        throw std::runtime_error("can't write " + name + ": it is named twice");
      ResultFile& file = files_.emplace_back(name, destinations.earlier);
      file.take_over(resumed);
      for (const std::string& warning : file.warnings()) console.warning(warning);
    }
    show(resumed);
  }

  void add(std::span<const Row> rows) {
    for (ResultFile& file : files_) file_failed_ |= !attempt([&] { file.add(rows); });
    show(rows);
  }

  /// False once there is nowhere for more rows to go.
  [[nodiscard]] bool wants_more() const {
    return !file_failed_ && !(console_.reader_gone() && files_.empty());
  }

  int finish() {
    console_.progress("");
    const bool complete = caught_signal == 0 && !file_failed_;
    for (ResultFile& file : files_) {
      attempt([&] { file.commit(std::span(rows_).subspan(resumed_), remarks_, complete); });
    }
    attempt([&] { console_.result(writer_.finish()); });

    if (caught_signal != 0) {
      console_.error(fmt::format("interrupted, with {} finished{}", counted(rows_.size(), "row"),
                                 files_.empty() ? "" : "; --resume goes on from there"));
      return kExitSignalBase + caught_signal;
    }
    const auto kernel_fault = [](const Row& row) { return row.kernel && row.is_fault(); };
    if (std::ranges::any_of(rows_, kernel_fault)) return kExitKernelFault;
    if (failed_ || std::ranges::any_of(rows_, &Row::is_fault)) return kExitNotMeasured;
    // A shard can be empty, where there are more shards than cases.
    if (rows_.empty() || std::ranges::any_of(rows_, &Row::ok)) return kExitOk;
    console_.error("nothing could be measured: " + rows_.at(0).reason.value_or(""));
    return kExitNotMeasured;
  }

 private:
  template <class Write>
  bool attempt(const Write& write) {
    try {
      write();
      return true;
    } catch (const std::runtime_error& error) {
      console_.error(error.what());
      failed_ = true;
      return false;
    }
  }

  void show(std::span<const Row> rows) {
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    attempt([&] { console_.result(writer_.add(rows)); });
    for (const Row& row : rows) {
      if (!row.is_fault()) continue;
      const std::string culprit = row.kernel
                                      ? fmt::format("{} on {}: {}: ", *row.kernel,
                                                    case_in_words(row), row.status.value_or(""))
                                      : "";
      const std::string device = several_devices_ ? "device " + row.device.value_or("") + ": " : "";
      console_.error(device + culprit + row.reason.value_or(""));
    }
  }

  Console& console_;
  const Remarks& remarks_;
  bool several_devices_;
  RowWriter writer_;
  std::size_t resumed_;
  std::list<ResultFile> files_;
  std::vector<Row> rows_;
  bool failed_ = false;
  bool file_failed_ = false;
};

}  // namespace

int run_jobs(const Toolbox& toolbox, std::span<const Job> jobs, std::span<const Row> resumed,
             const Destinations& destinations, Console& console) {
  catch_signals();
  Delivery delivery(destinations, resumed, jobs.size() > 1, console);
  for (const Influence& influence : influences()) {
    console.warning(fmt::format("{} {}", influence.setting, influence.effect));
  }

  const Stopwatch clock;
  Progress progress(jobs);
  const SavedBaselines baselines(resumed);
  std::vector<bool> answered(jobs.size());
  bool warned = false;
  supervise(toolbox, jobs,
            {[&](std::size_t job, std::vector<Row> rows) {
               progress.finish_case(job, clock.seconds());
               answered[job] = true;
               for (Row& row : rows) baselines.add_speedup(row);
               delivery.add(rows);
             },
             [&](const std::string& kernel) {
               console.progress(fmt::format("{}  {:.16}", progress.line(clock.seconds()),
                                            jobs.size() == 1 ? one_line(kernel) : ""));
             },
             [&](const std::string& warning) {
               if (!std::exchange(warned, true)) console.warning(warning);
             },
             [&] { return caught_signal != 0 || !delivery.wants_more(); }});
  // Beside the other cards' rows, one that hung until a scheduler ended the job would go unnoticed.
  for (std::size_t i = 0; i < jobs.size() && jobs.size() > 1 && caught_signal != 0; ++i) {
    if (answered[i] || jobs[i].cases.empty()) continue;
    delivery.add(std::vector{
        device_failure(jobs[i], 0, "the run was ended before this device had finished a case")});
  }
  return delivery.finish();
}

}  // namespace gemmflops
