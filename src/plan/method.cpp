#include "plan/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "core/candidate_name.hpp"
#include "core/values.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr std::int64_t kMaxSamples = 1'000'000;

std::string parse_kernel(std::string_view text, std::span<const std::string_view> choices,
                         const Catalogue& catalogue) {
  if (text.find(':') == std::string_view::npos || std::ranges::count(choices, trim(text)) > 0)
    return std::string(choices[parse_choice(text, choices)]);
  const std::optional<CandidateName> name = CandidateName::parse(lower_case(trim(text)));
  if (!name || std::ranges::count(catalogue.with_candidates, name->kernel) == 0) {
    throw BadInput(fmt::format(
        "'{}' is no candidate; write KERNEL:N, with N from 1 to {}, or KERNEL:all, for one of {}",
        text, CandidateName::kMostNumber, fmt::join(catalogue.with_candidates, ", ")));
  }
  return name->text();
}

std::string parse_baseline(std::string_view text, const Catalogue& catalogue) {
  std::string name = parse_kernel(text, catalogue.known_kernels, catalogue);
  if (name.ends_with(":all"))
    throw BadInput("a baseline is one kernel; give the candidate's number");
  return name;
}

std::vector<std::string> plan_kernels(const Request& request, const Catalogue& catalogue) {
  constexpr std::string_view kAll = "all";
  std::vector<std::string_view> choices = catalogue.known_kernels;
  choices.push_back(kAll);
  std::vector<std::string> kernels = catalogue.plugins;
  const auto add_each = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) add_once(kernels, name);
  };
  if (request.kernel.empty()) {
    add_each(request.sustain || request.model ? catalogue.sustained_kernels
                                              : catalogue.default_kernels);
  }
  const auto parse = [&](std::string_view text) { return parse_kernel(text, choices, catalogue); };
  for (const std::string& name : parse_list("kernel", request.kernel, parse)) {
    add_each(name == kAll ? catalogue.device_kernels : std::vector{name});
  }
  return kernels;
}

}  // namespace

Method plan_method(const Request& request, const Catalogue& catalogue) {
  Method method;
  method.kernels = plan_kernels(request, catalogue);
  if (request.baseline) {
    method.baseline = parse_flag("baseline", *request.baseline, parse_baseline, catalogue);
    add_once(method.kernels, method.baseline);
  }
  method.once = request.once.value_or(false);
  method.transfers = request.transfers.value_or(false);
  if (request.sustain) {
    if (method.once || request.samples) {
      throw BadInput("--sustain runs for a time, so it can't be combined with --once or --samples");
    }
    method.sustain_seconds = parse_flag("sustain", *request.sustain, parse_seconds);
  }
  if (request.max_time) {
    method.max_seconds = parse_flag("max-time", *request.max_time, parse_seconds);
  } else if (method.once) {
    // A profiler or a debugger can hold one launch for any length of time.
    method.max_seconds = std::numeric_limits<double>::infinity();
  }
  if (request.samples) {
    if (method.once) throw BadInput("--once takes no samples; leave out --once or --samples");
    method.samples =
        static_cast<int>(parse_flag("samples", *request.samples, parse_integer, 1, kMaxSamples));
  }
  if (request.verify) {
    constexpr std::array<std::string_view, 2> kChoices{"auto", "full"};
    method.verify_full =
        kChoices.at(parse_flag("verify", *request.verify, parse_choice, kChoices)) == "full";
  }
  if (request.peak) {
    method.peak_gflops = parse_flag("peak", *request.peak, [](std::string_view text) {
      const double peak = parse_real(text);
      if (peak < 1e-3) throw BadInput("write the peak in GFLOPS, such as 66908");
      return peak;
    });
  }
  return method;
}

}  // namespace gemmflops
