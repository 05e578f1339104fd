#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gemmflops {

/// What to measure, as the user typed it in flags or in a suite. An empty list is a flag that was
/// not given; the entries of a repeated flag add up.
struct Request {
  using List = std::vector<std::string>;
  using Value = std::optional<std::string>;
  using Switch = std::optional<bool>;

  /// By the axis's flag, for those that were given.
  std::map<std::string, List> axes;
  List shape, shapes, kernel;
  Value max_time, samples, sustain, verify, baseline, peak;
  Switch once, transfers;

  Value model, tp;
  List tokens;
  Switch train;

  List device;
  Value format, shard;
  Switch json, append, resume, dry_run, quiet, advise;

  /// Set where m, n or k came from above a suite's shapes, and so replace that size in each.
  bool resizes_shapes = false;

  [[nodiscard]] bool has_sizes() const {
    return axes.contains("m") || axes.contains("n") || axes.contains("k");
  }

  /// This request, with all that `above` gives in place of its own.
  [[nodiscard]] Request overridden_by(const Request& above) const;
};

/// One that is no axis, and that a suite may give.
struct Flag {
  std::string_view name;
  std::variant<Request::List Request::*, Request::Value Request::*, Request::Switch Request::*>
      member;
  /// It can't differ between the cases of a suite.
  bool for_whole_run = false;
};

inline constexpr auto kFlags = std::to_array<Flag>({
    {"shape", &Request::shape},         {"shapes", &Request::shapes},
    {"kernel", &Request::kernel},       {"max-time", &Request::max_time},
    {"samples", &Request::samples},     {"sustain", &Request::sustain},
    {"verify", &Request::verify},       {"baseline", &Request::baseline},
    {"peak", &Request::peak},           {"once", &Request::once},
    {"transfers", &Request::transfers}, {"device", &Request::device, true},
    {"format", &Request::format, true}, {"shard", &Request::shard, true},
    {"json", &Request::json, true},     {"append", &Request::append, true},
    {"resume", &Request::resume, true}, {"dry-run", &Request::dry_run, true},
    {"quiet", &Request::quiet, true},   {"model", &Request::model},
    {"tokens", &Request::tokens},       {"tp", &Request::tp},
    {"train", &Request::train},         {"advise", &Request::advise, true},
});

}  // namespace gemmflops
