// What Linux's scheduler says of this process's threads, and of the work beside them.
#pragma once

#include <map>
#include <string>

namespace gemmflops {

/// Times count from the start of the process or the machine. What can't be read stays 0.
struct SchedulerReading {
  /// How long each thread has been ready to run without a core.
  std::map<std::string, double> waited_seconds;
  /// Of all the threads.
  double cpu_seconds = 0;
  /// What the hypervisor has taken from a core, on average.
  double stolen_seconds = 0;
  /// Threads of other processes that are running or ready to.
  int others_running = 0;
};

SchedulerReading read_scheduler();

/// The share of the `seconds` between two readings that other work took from a process which uses
/// `cores`. Each wait counts in full, as a parallel kernel ends with its slowest thread.
double lost_share(const SchedulerReading& before, const SchedulerReading& after, double seconds,
                  int cores);

/// Returns once no other thread of this process has run for `quiet_seconds`, or after
/// `most_seconds`.
void await_sleeping_threads(double quiet_seconds, double most_seconds);

}  // namespace gemmflops
