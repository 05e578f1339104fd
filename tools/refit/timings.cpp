#include "tools/refit/timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/case.hpp"
#include "util/csv.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops::refit {
namespace {

/// The tiling's name with each word cut to its first letter: w128x256x64c2x1s3i.
std::string code_of(const gpu::Tiling& tiling) {
  const std::string name = tiling.kernel_name() + ' ' + tiling.name();
  std::string code;
  for (const std::string_view word : split(name, ' '))
    code += all_digits(word.substr(0, 1)) ? word : word.substr(0, 1);
  return code;
}

class Record {
 public:
  Record(const Cells& header, const Cells& cells) {
    for (std::size_t i = 0; i < std::min(header.size(), cells.size()); ++i) {
      if (!cells[i].empty()) cells_[header[i]] = cells[i];
    }
  }

  [[nodiscard]] std::string text(const char* column, const char* otherwise = "") const {
    return cells_.contains(column) ? cells_.at(column) : otherwise;
  }
  [[nodiscard]] double number(const char* column, const char* otherwise = "") const {
    const std::optional<double> value = to_number<double>(text(column, otherwise));
    if (!value || *value < 0) throw BadInput(fmt::format("{} is not a size or a time", column));
    return *value;
  }
  [[nodiscard]] Index size(const char* column, const char* otherwise = "") const {
    return static_cast<Index>(std::clamp(number(column, otherwise), 1.0, real(kMaxExtent)));
  }
  template <class Names, class Name = std::identity>
  std::size_t place(const char* column, const char* otherwise, const Names& names,
                    Name name = {}) const {
    const auto* found = std::ranges::find(names, text(column, otherwise), name);
    if (found == names.end()) throw BadInput(fmt::format("no such {}: {}", column, text(column)));
    return static_cast<std::size_t>(found - names.begin());
  }

 private:
  std::map<std::string, std::string> cells_;
};

TimedShape shape_of(const Record& record) {
  TimedShape shape;
  shape.label = record.text("label");
  shape.problem = {kDtypes.at(record.place("dtype", "", kDtypes, &DtypeInfo::name)).dtype,
                   layout_at(record.place("layout", "nn", kLayoutNames)),
                   record.size("m"),
                   record.size("n"),
                   record.size("k"),
                   record.size("batch", "1")};
  shape.problem.scale = static_cast<Scale>(record.place("scale", "none", kScaleNames));
  shape.problem.experts = record.size("experts", "1");
  const std::string times = record.text("tilings_us");
  if (times.empty()) return shape;

  shape.cublas_microseconds = record.number("cublas_us", "0");
  shape.card.processors = static_cast<int>(record.size("sms"));
  shape.card.compute_capability = 90;
  shape.card.max_clock_mhz = record.number("clock_mhz");
  shape.card.gbytes_per_s = record.number("gbytes_per_s");
  shape.card.cache_bytes = record.size("cache_mib") << 20;
  shape.card.overlaps_in_graphs = true;
  std::map<std::string_view, double> by_code;
  for (const std::string_view entry : split(times, ' ')) {
    const std::size_t mark = entry.find('=');
    const std::optional<double> time = to_number<double>(entry.substr(mark + 1));
    if (!time || *time <= 0) throw BadInput(fmt::format("{} is not a tiling's time", entry));
    by_code[entry.substr(0, mark)] = *time;
  }
  for (const DeviceInfo& view : views_of(shape.card, shape.problem)) {
    for (const gpu::Tiling& tiling : gpu::native_tilings(shape.problem, view)) {
      if (const auto time = by_code.extract(code_of(tiling)))
        shape.tilings.push_back({tiling, time.mapped()});
    }
  }
  return shape;
}

}  // namespace

const Timed& TimedShape::fastest() const {
  return *std::ranges::min_element(tilings, {}, &Timed::microseconds);
}

const Timed& TimedShape::choice(const gpu::CostModel& model) const {
  return *std::ranges::min_element(tilings, {}, [&](const Timed& timed) {
    return gpu::estimate_cycles(problem, timed.tiling, card, model);
  });
}

std::vector<DeviceInfo> views_of(const DeviceInfo& card, const Problem& problem) {
  std::vector views{card};
  if (problem.dtype == Dtype::kFp32 || problem.dtype == Dtype::kFp64)
    views.emplace_back(card).lacks_wgmma_code = true;
  return views;
}

std::string timings_line(const TimedShape& shape) {
  const Problem& problem = shape.problem;
  std::string line = fmt::format(
      "{},{},{},{},{},{},{},{},{},{},{:.0f},{:.0f},{},{:.4g},", csv_text_cell(shape.label),
      name_of(problem.dtype), name_of(problem.layout), problem.m, problem.n, problem.k,
      problem.batch, name_of(problem.scale), problem.experts, shape.card.processors,
      shape.card.max_clock_mhz.value_or(0), shape.card.gbytes_per_s.value_or(0),
      shape.card.cache_bytes >> 20, shape.cublas_microseconds);
  for (const Timed& timed : shape.tilings)
    line += fmt::format("{}={:.4g} ", code_of(timed.tiling), timed.microseconds);
  line.back() = '\n';
  return line;
}

std::vector<TimedShape> read_timings(const std::string& file) {
  constexpr std::size_t kMostBytes = 64 << 20;
  const std::string text = InputFile(file).rest(kMostBytes);
  CsvReader reader(text, ',');
  Cells header;
  reader.next(header);
  std::vector<TimedShape> shapes;
  for (Cells cells; reader.next(cells);) {
    try {
      shapes.push_back(shape_of({header, cells}));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("{}, line {}: {}", file, reader.line(), error.what()));
    }
  }
  return shapes;
}

double mean_loss(const std::vector<TimedShape>& shapes, const gpu::CostModel& model) {
  double sum = 0;
  for (const TimedShape& shape : shapes)
    sum += std::log(shape.choice(model).microseconds / shape.fastest().microseconds);
  return std::exp(sum / static_cast<double>(shapes.size()));
}

}  // namespace gemmflops::refit
