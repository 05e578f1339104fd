#include "run/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "results/reading.hpp"
#include "run/child_process.hpp"
#include "run/worker.hpp"
#include "util/json.hpp"
#include "util/stopwatch.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr double kTickSeconds = 0.2;
constexpr double kOpenSeconds = 120;

/// Sees one job through.
class Supervisor {
 public:
  Supervisor(const Toolbox& toolbox, const Job& job, std::size_t index, const Listener& listener)
      : toolbox_(toolbox), job_(job), index_(index), listener_(listener) {
    start_worker();
  }

  /// Null once the job is over.
  [[nodiscard]] const ChildProcess* worker() const { return worker_.get(); }

  /// Deals with all that the worker has sent, or with its silence.
  void attend(double waited_seconds) {
    state_.silent_seconds += waited_seconds;
    while (!state_.fatal && !listener_.should_stop()) {
      const std::optional<std::string> line = worker_->read_line(0);
      if (!line) break;
      handle(Json::parse(*line));
      state_.silent_seconds = 0;
    }
    if (state_.fatal) return replace_worker(*state_.fatal);
    if (worker_->ended()) {
      return replace_worker(fmt::format(
          "{} crashed: {}", state_.kernel.empty() ? "the worker" : "it", worker_->stop()));
    }
    if (state_.silent_seconds > state_.limit_seconds) {
      const std::string waited = seconds_in_words(state_.limit_seconds);
      return replace_worker(state_.kernel.empty() ? "the device gave no answer for " + waited
                                                  : "it hung: no end after " + waited +
                                                        "; if it is only slow, raise --max-time");
    }
    listener_.on_progress(state_.kernel);
  }

 private:
  struct WorkerState {
    bool opened = false;
    std::string kernel;
    double limit_seconds = kOpenSeconds;
    double silent_seconds = 0;
    Text fatal;
  };

  void start_worker() {
    if (next_ == job_.cases.size()) return;
    state_ = {};
    worker_ = std::make_unique<ChildProcess>(
        [&](int to_parent) { work(toolbox_, job_, next_, faults_, to_parent); });
  }

  /// Also ends a worker that has done all its cases.
  void replace_worker(const std::string& reason) {
    worker_.reset();
    if (next_ == job_.cases.size()) return;
    if (state_.kernel.empty()) {
      finish_case({device_failure(job_, next_, reason)});
    } else {
      faults_[state_.kernel] = reason;
    }
    if (state_.opened) start_worker();
  }

  void handle(const Json& message) {
    if (message.contains("opened")) {
      state_.opened = true;
    } else if (message.contains("fatal")) {
      state_.fatal = message.at("fatal").get<std::string>();
    } else if (message.contains("low_clock")) {
      listener_.on_low_clock(message.at("low_clock").get<std::string>());
    } else if (message.contains("kernel")) {
      state_.kernel = message.at("kernel").get<std::string>();
      state_.limit_seconds = message.at("seconds").get<double>();
    } else {
      finish_case(read_json_rows(message.at("rows").get<std::string>()).whole());
    }
  }

  void finish_case(const std::vector<Row>& rows) {
    ++next_;
    faults_.clear();
    listener_.on_rows(index_, rows);
  }

  const Toolbox& toolbox_;
  const Job& job_;
  std::size_t index_;
  const Listener& listener_;
  std::size_t next_ = 0;
  Faults faults_;
  WorkerState state_;
  std::unique_ptr<ChildProcess> worker_;
};

}  // namespace

Row device_failure(const Job& job, std::size_t index, const std::string& reason) {
  Row row = row_for(job.cases.at(index), std::nullopt);
  row.device = job.device.id();
  row.status = status::kError;
  row.reason = reason;
  return row;
}

void supervise(const Toolbox& toolbox, std::span<const Job> jobs, const Listener& listener) {
  std::list<Supervisor> supervisors;
  for (const Job& job : jobs) supervisors.emplace_back(toolbox, job, supervisors.size(), listener);
  while (!listener.should_stop()) {
    supervisors.remove_if(
        [](const Supervisor& supervisor) { return supervisor.worker() == nullptr; });
    if (supervisors.empty()) return;
    std::vector<const ChildProcess*> workers(supervisors.size());
    std::ranges::transform(supervisors, workers.begin(), &Supervisor::worker);
    const Stopwatch tick;
    ChildProcess::wait_for_any(workers, kTickSeconds);
    // Time that the whole job spent suspended (Ctrl-Z) is not the workers'.
    const double waited = std::min(tick.seconds(), 2 * kTickSeconds);
    for (Supervisor& supervisor : supervisors) supervisor.attend(waited);
  }
}

}  // namespace gemmflops
