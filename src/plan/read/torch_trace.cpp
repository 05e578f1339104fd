#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>

#include "core/values.hpp"
#include "plan/read/torch_op.hpp"
#include "plan/read/trace_events.hpp"

namespace gemmflops {
namespace {

constexpr std::size_t kMostSkippedNames = 12;

constexpr const char* kHowToRecord =
    "record it with torch.profiler.profile(record_shapes=True), the CPU among its activities, and "
    "no CUDA graphs";

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// Whether it multiplies matrices in a way that we can't replay.
bool hides_products(const TraceEvent& event) {
  const std::string_view name = event.name;
  if (name.starts_with("cudaGraphLaunch") || name.starts_with("hipGraphLaunch")) return true;
  if (event.category != "cpu_op" || name.starts_with("autograd::")) return false;
  if (!name.starts_with("aten::")) {
    return name.starts_with("triton_tem") ||
           (has_any(name, {"::"}) && has_any(name, {"gemm", "_mm", "matmul", "moe"}));
  }
  return name == "aten::mv" || name == "aten::addmv" || name == "aten::addbmm" ||
         name == "aten::convolution" || name.starts_with("aten::_weight_int") ||
         name.starts_with("aten::_scaled_dot_product");
}

class TraceReader {
 public:
  void take(const TraceEvent& event) {
    ++events_;
    if (event.phase != "X") return;
    if (event.category != "cpu_op" || !is_torch_product(event.name)) {
      if (hides_products(event) &&
          (skipped_.size() < kMostSkippedNames || skipped_.contains(event.name)))
        ++skipped_[event.name];
      return;
    }
    if (!event.lists.contains("Input Dims")) {
      ++shapeless_;
      return;
    }
    const auto [kind, added] = kind_numbers_.try_emplace(event.name + json_text(event.lists),
                                                         static_cast<std::uint32_t>(kinds_.size()));
    if (added) kinds_.push_back({kind->first, event.name.size(), events_});
    const auto thread = threads_.try_emplace(event.process + ' ' + event.thread,
                                             static_cast<std::uint32_t>(threads_.size()));
    require_within_case_limit(static_cast<double>(std::max(kinds_.size(), threads_.size())));
    spans_.push_back(
        {event.start, event.start + event.duration, thread.first->second, kind->second});
  }

  ShapeList finish() {
    count_calls();
    CallTally tally("event");
    for (const Kind& kind : kinds_) {
      if (kind.calls == 0) continue;
      tally.take(kind.first_event, kind.calls, [&] {
        return parse_torch_product(kind.name(), Json::parse(kind.text.substr(kind.name_length)));
      });
    }
    ShapeList list = tally.finish(
        fmt::format("the trace has {}; {}",
                    shapeless_ > 0 ? "no shapes" : "no operator such as aten::mm", kHowToRecord));
    if (shapeless_ > 0)
      list.warnings.push_back(
          fmt::format("left out {} without shapes", counted(shapeless_, "call")));
    std::vector<std::string> skipped;
    skipped.reserve(skipped_.size());
    for (const auto& [name, count] : skipped_)
      skipped.push_back(fmt::format("{:.60} ({})", name, count));
    if (!skipped.empty())
      list.warnings.push_back(fmt::format("left out the products in {}", fmt::join(skipped, ", ")));
    if (std::ranges::any_of(list.cases, [](const ListedCase& listed) {
          return listed.job.problem.dtype == Dtype::kFp32;
        }))
      list.notices.emplace_back("a trace doesn't show whether fp32 ran as tf32; see --dtype");
    return list;
  }

 private:
  /// An operator with its arguments.
  struct Kind {
    /// Its name, and then its lists as JSON.
    std::string_view text;
    std::size_t name_length;
    std::size_t first_event;
    Index calls = 0;

    [[nodiscard]] std::string_view name() const { return text.substr(0, name_length); }
  };

  struct Span {
    double start;
    double end;
    std::uint32_t thread;
    std::uint32_t kind;
  };

  /// Autocast records an operator inside itself, and the inner has the real types. Any other inside
  /// one is its fallback. Events come in no order, so this must wait for the last.
  void count_calls() {
    std::ranges::sort(spans_, {}, [](const Span& span) {
      return std::tuple(span.thread, span.start, -span.end);
    });
    const Span* open = nullptr;
    for (const Span& span : spans_) {
      // By its middle, as the times are rounded.
      const bool inside =
          open != nullptr && open->thread == span.thread && (span.start + span.end) / 2 < open->end;
      if (inside && kinds_[span.kind].name() != kinds_[open->kind].name()) continue;
      if (inside) --kinds_[open->kind].calls;
      ++kinds_[span.kind].calls;
      open = &span;
    }
  }

  std::map<std::string, std::uint32_t> kind_numbers_;
  std::vector<Kind> kinds_;
  std::map<std::string, std::uint32_t> threads_;
  /// A vector would need three times the memory as it grows.
  std::deque<Span> spans_;
  std::map<std::string, std::size_t> skipped_;
  std::size_t events_ = 0;
  std::size_t shapeless_ = 0;
};

}  // namespace

bool is_trace(std::string_view beginning) {
  beginning = trim(beginning);
  if (beginning.starts_with('['))
    return trim(beginning.substr(1)).starts_with('{') && has_any(beginning, {"\"ph\""});
  return beginning.starts_with('{') && has_any(beginning, {"\"traceEvents\"", "\"schemaVersion\""});
}

ShapeList read_torch_trace(const NextChunk& next_chunk) {
  TraceReader reader;
  read_trace_events(next_chunk, is_torch_product,
                    [&](const TraceEvent& event) { reader.take(event); });
  return reader.finish();
}

}  // namespace gemmflops
