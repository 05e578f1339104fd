#include "measure/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/routing.hpp"
#include "device/cpu/caches.hpp"
#include "kernels/registry.hpp"
#include "measure/card_notes.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// Launches overlap and caches help, so a row may pass its limit, but not by this much.
constexpr double kMostGainOnLimit = 2;

// Significant digits.
constexpr int kFine = 7;
constexpr int kCoarse = 4;

double whole_pct(double share) { return std::round(100 * share); }

void add_device(Row& row, const DeviceInfo& info) {
  row.device = info.id;
  row.device_name = info.name;
  row.device_uuid = info.uuid;
  row.pci = info.pci;
  row.processors = info.processors;
  row.driver = info.driver;
  row.cuda = info.cuda;
  row.blas = info.blas;
  row.power_limit_w = info.power_limit_w;
}

Peak emulated_peak(const Emulation& emulation, Device& device) {
  Peak peak = device.peak(emulation.made_from);
  if (peak.flop_per_clock) *peak.flop_per_clock /= emulation.products;
  if (peak.gflops) {
    *peak.gflops /= emulation.products;
    peak.basis += fmt::format(" / {} products", emulation.products);
  }
  return peak;
}

Peak peak_for(const Case& job, const Outcome& outcome, Device& device) {
  // The CPU's peak takes a second to measure, which only a speed is worth.
  const bool on_cpu = device.info().kind == DeviceKind::kCpu;
  const bool wanted = outcome.reading && !job.method->peak_gflops;
  Peak peak = on_cpu && !wanted ? Peak{} : device.peak(job.problem.dtype);
  if (outcome.emulation) peak = emulated_peak(*outcome.emulation, device);
  if (job.method->peak_gflops) {
    peak.gflops = job.method->peak_gflops;
    peak.source = "user";
    peak.basis = "given by --peak";
  }
  return peak;
}

std::string explain_excess(const Row& row) {
  if (row.peak_source == "user") return "over 100%: the peak given by --peak is too low";
  if (row.peak_source == "measured")
    return "over 100%: the CPU was slower while its peak was taken";
  if (row.peak_at_clock_pct && *row.peak_at_clock_pct <= 100) {
    return "over 100%: the card ran above the clock behind its peak";
  }
  return "over 100%: the work may have run on a faster unit than the peak counts, as in emulation";
}

/// Whichever of arithmetic, memory and launching would take the longest by itself.
void add_bound(Row& row, const Case& job, double seconds, double peak_gflops, Device& device) {
  // The CPU's ceilings take time to measure, which --peak declines.
  if (device.info().kind == DeviceKind::kCpu && job.method->peak_gflops) return;
  const Ceilings ceilings = device.ceilings();
  if (row.peak_busy_pct)
    row.peak_busy_pct = std::max(*row.peak_busy_pct, whole_pct(ceilings.lost_share));
  row.peak_gbytes_per_s = rounded(ceilings.gbytes_per_s, kCoarse);
  if (!ceilings.gbytes_per_s || !ceilings.launch_seconds) return;
  row.launch_floor_ms = rounded(*ceilings.launch_seconds * 1e3, kCoarse);
  const double bytes = Traffic(job.problem).total();
  const bool cached =
      job.cache == Cache::kWarm && bytes <= static_cast<double>(device.info().cache_bytes);
  const auto [limit_seconds, limit] =
      std::max({std::pair(job.problem.flop() / 1e9 / peak_gflops, std::string_view("compute")),
                {cached ? 0 : bytes / 1e9 / *ceilings.gbytes_per_s, "memory"},
                {*ceilings.launch_seconds, "launch"}});
  if (seconds * kMostGainOnLimit >= limit_seconds && !row.peak_is_disturbed()) row.bound = limit;
}

void add_endurance(Row& row, const Problem& problem, const Settled& settled) {
  const Sensors& sensors = settled.sensors;
  row.worst_gflops = rounded(problem.flop() / settled.slowest_seconds / 1e9, kFine);
  row.power_w = rounded(sensors.power_w, kCoarse);
  if (sensors.power_w > 0) {
    row.gflops_per_w = rounded(row.gflops.value_or(0) / sensors.power_w.value_or(1), kCoarse);
  }
  row.temperature_c = sensors.temperature_c;
  if (sensors.throttle) row.throttle = throttle_in_words(*sensors.throttle);
}

void add_speed(Row& row, const Problem& problem, const Reading& reading, const Peak& peak) {
  const double seconds = reading.seconds;
  const double gflops = problem.flop() / seconds / 1e9;
  row.time_ms = rounded(seconds * 1e3, kFine);
  if (reading.noise) row.noise_pct = rounded(*reading.noise * 100, kCoarse);
  row.samples = reading.samples;
  row.gflops = rounded(gflops, kFine);
  row.gbytes_per_s = rounded(Traffic(problem).total() / seconds / 1e9, kFine);
  row.clock_mhz = rounded(reading.clock_mhz, kCoarse);
  if (reading.clock_mhz && peak.flop_per_clock) {
    row.peak_at_clock_pct =
        rounded(100 * gflops / (*peak.flop_per_clock * *reading.clock_mhz / 1e3), kCoarse);
  }
  if (!peak.gflops) {
    append_item(row.notes, "no peak: " + peak.basis);
    return;
  }
  row.peak_pct = rounded(100 * gflops / *peak.gflops, kCoarse);
  if (row.peak_pct > 100) append_item(row.notes, explain_excess(row));
}

}  // namespace

Outcome outcome_of_exception(Device& device) {
  try {
    throw;
  } catch (const Unsupported& error) {
    return {status::kUnsupported, error.what()};
  } catch (const OutOfMemory& error) {
    return {status::kOutOfMemory, std::string("no room for its scratch: ") + error.what()};
  } catch (const std::exception& error) {
    if (!device.usable()) throw;
    return {status::kError, error.what()};
  }
}

Row make_row(const Case& job, const std::string& kernel, const Outcome& outcome, Device& device) {
  const DeviceInfo& info = device.info();
  Row row = row_for(job, kernel);
  add_device(row, info);
  row.status = outcome.status;
  row.reason = outcome.reason;
  row.notes = outcome.notes;
  row.variant = outcome.variant;
  row.math = outcome.emulation ? outcome.emulation->name : row.dtype;
  if (outcome.emulation && row.ok()) {
    append_item(row.notes,
                fmt::format("emulated with {} {} products, and held against their peak",
                            outcome.emulation->products, name_of(outcome.emulation->made_from)));
  }
  if (job.caveat && row.ok()) append_item(row.notes, *job.caveat);
  add_card_notes(row, job.problem.dtype, info);
  if (outcome.verdict) {
    row.rel_error = rounded(outcome.verdict->rel_error, kCoarse);
    row.rel_error_limit = rounded(outcome.verdict->rel_error_limit, kCoarse);
    row.checked_pct = rounded(outcome.verdict->checked_pct, kFine);
  }
  const Peak peak = peak_for(job, outcome, device);
  row.peak_gflops = rounded(peak.gflops, kFine);
  row.peak_source = peak.source;
  if (!peak.basis.empty()) row.peak_basis = peak.basis;
  if (!row.ok() || !outcome.reading) return row;

  const Reading& reading = *outcome.reading;
  add_speed(row, job.problem, reading, peak);
  row.busy_pct = whole_pct(outcome.lost_share);
  if (peak.lost_share) row.peak_busy_pct = whole_pct(*peak.lost_share);
  row.vector_bits = outcome.vector_bits;
  row.peak_vector_bits = peak.vector_bits;
  if (info.kind == DeviceKind::kCpu)
    row.fits_in = level_that_holds(Traffic(job.problem).total(), info.processors, data_caches());
  if (peak.gflops) add_bound(row, job, reading.seconds, *peak.gflops, device);
  if (row.time_is_disturbed()) {
    append_item(row.notes, "disturbed: the device was busy with other work while this was timed");
  }
  if (row.peak_is_disturbed()) {
    append_item(row.notes, "the CPU was busy with other work while its peak was measured");
  }
  if (outcome.footprint) add_footprint(row, *outcome.footprint, device);
  if (outcome.settled) add_endurance(row, job.problem, *outcome.settled);
  if (outcome.transfer_seconds) row.transfer_ms = rounded(*outcome.transfer_seconds * 1e3, kFine);
  if (const Text warning = low_clock_warning(row, info)) append_item(row.notes, *warning);
  return row;
}

void add_speedups(std::vector<Row>& rows, const Method& method) {
  for (const std::vector<std::string>& rivals :
       method.baseline.empty() ? default_baselines() : Baselines{{method.baseline}}) {
    const Row* baseline = nullptr;
    for (const Row& row : rows) {
      if (!row.time_ms || std::ranges::count(rivals, row.kernel) == 0) continue;
      if (baseline == nullptr || row.time_ms < baseline->time_ms) baseline = &row;
    }
    const Real baseline_ms = baseline == nullptr ? std::nullopt : baseline->time_ms;
    if (!baseline_ms) continue;
    for (Row& row : rows) {
      if (!row.time_ms) continue;
      row.baseline = baseline->kernel;
      if (baseline->time_is_disturbed() && !row.time_is_disturbed()) {
        append_item(row.notes, "its baseline was timed on a busy device");
      }
      row.speedup = rounded(*baseline_ms / *row.time_ms, kFine);
    }
    return;
  }
}

}  // namespace gemmflops
