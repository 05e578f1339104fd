// The events of a Chrome trace, one at a time, as a trace can be gigabytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "plan/read/shape_list.hpp"
#include "util/json.hpp"

namespace gemmflops {

struct TraceEvent {
  std::string name;
  std::string category;
  std::string phase;
  std::string process;
  std::string thread;
  double start = 0;
  double duration = 0;
  /// Those of its args that are lists.
  Json lists = Json::object();
};

/// `wants_lists` is asked with an event's name, where that comes before its args. Throws BadInput
/// for what is not JSON.
void read_trace_events(const NextChunk& next_chunk, bool (*wants_lists)(std::string_view name),
                       const std::function<void(const TraceEvent&)>& take);

}  // namespace gemmflops
