#include "run/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/text.hpp"

namespace gemmflops {

Progress::Progress(std::span<const Job> jobs) {
  for (const Job& job : jobs) {
    tracks_.push_back({&job});
    for (const Case& next : job.cases)
      tracks_.back().estimated_seconds += estimate_seconds(next, job.device.kind);
  }
}

void Progress::finish_case(std::size_t job, double now_seconds) {
  Track& track = tracks_.at(job);
  track.estimate_of_done +=
      estimate_seconds(track.job->cases.at(track.cases_done++), track.job->device.kind);
  track.seconds_taken = now_seconds;
}

std::string Progress::line(double now_seconds) const {
  constexpr double kBarWidth = 20;
  // Keeps the start-up, which falls on the first case, from setting the pace.
  constexpr double kTrustSeconds = 3;
  std::size_t done = 0;
  std::size_t total = 0;
  double left = 1;
  for (const Track& track : tracks_) {
    done += track.cases_done;
    total += track.job->cases.size();
    const double pace =
        (track.seconds_taken + kTrustSeconds) / (track.estimate_of_done + kTrustSeconds);
    left = std::max(left, (track.estimated_seconds - track.estimate_of_done) * pace -
                              (now_seconds - track.seconds_taken));
  }
  const std::string bar(static_cast<std::size_t>(kBarWidth * now_seconds / (now_seconds + left)),
                        '#');
  return fmt::format("[{:-<20}] {} of {}, about {} left", bar, done, counted(total, "case"),
                     seconds_in_words(std::round(left)));
}

}  // namespace gemmflops
