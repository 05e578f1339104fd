#include <fmt/ranges.h>

#include "report/table.hpp"
#include "run/progress.hpp"
#include "run/run.hpp"
#include "util/csv.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

struct Entry {
  const Case* job;
  const DeviceChoice* device;
  double seconds;

  [[nodiscard]] std::string kernels() const {
    return fmt::to_string(fmt::join(job->method->kernels, "; "));
  }
};

Json record_of(const Entry& entry) {
  const Row asked = asked_row(*entry.job, std::nullopt);
  Json record = asked_json(asked);
  // As in a row, later versions' fields go at the end.
  Json later = Json::object();
  for (const Field* field : asked_fields()) {
    if (field < find_field("schema")) continue;
    const std::string name(field->name);
    later[name] = record[name];
    record.erase(name);
  }
  record["calls"] = or_null(entry.job->calls);
  record["kernel"] = entry.kernels();
  record["device"] = entry.device->id();
  const double bytes = entry.job->problem.total_bytes();
  record["memory_bytes"] = bytes < 0x1p63 ? Json(static_cast<Index>(bytes)) : Json(bytes);
  record["estimated_s"] = or_null(rounded(entry.seconds, 2));
  record.update(later);
  for (const char* name : {"scenario", "resizes", "resized_from", "resized_to", "replaces"})
    std::visit([&](auto member) { record[name] = or_null(asked.*member); },
               find_field(name)->member);
  return record;
}

std::string as_records(const std::vector<Entry>& entries, Format format) {
  std::string text;
  for (const Entry& entry : entries) {
    const Json record = record_of(entry);
    if (format != Format::kCsv) {
      text += format == Format::kJson ? (text.empty() ? "[\n" : ",\n") + json_text(record)
                                      : json_text(record) + '\n';
      continue;
    }
    Cells names;
    Cells cells;
    for (const auto& [name, value] : record.items()) {
      names.push_back(name);
      cells.push_back(value.is_string() ? csv_text_cell(value.get<std::string>())
                      : value.is_null() ? ""
                                        : value.dump());
    }
    if (text.empty()) text = fmt::format("{}\n", fmt::join(names, ","));
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  if (format != Format::kJson) return text;
  return text.empty() ? "[]\n" : text + "\n]\n";
}

Table as_table(const std::vector<Entry>& entries, bool several_devices, const Remarks& remarks) {
  Table table;
  for (const std::string& remark : remarks) table.heading.push_back(one_line(remark));
  table.case_columns = {column(entries, "case", kLeft, [](const Entry& entry) {
    return case_in_words(asked_row(*entry.job, std::nullopt)) +
           (entry.job->calls ? shown(entry.job->calls, ", calls {}") : "");
  })};
  table.result_columns = {
      column(entries, "memory", kRight,
             [](const Entry& entry) { return bytes_in_words(entry.job->problem.total_bytes()); }),
      column(entries, "about", kRight,
             [](const Entry& entry) {
               return seconds_in_words(rounded(entry.seconds, 2).value_or(0));
             }),
      column(entries, "kernels", kLeft,
             [&](const Entry& entry) {
               return (several_devices ? entry.device->id() + ": " : "") + entry.kernels();
             }),
  };
  return table;
}

}  // namespace

std::string describe_jobs(std::span<const Job> jobs, Format format, const Remarks& remarks) {
  std::vector<Entry> entries;
  double longest = 0;
  double most_bytes = 0;
  for (const Job& job : jobs) {
    double seconds = job.cases.empty() ? 0 : 1;
    for (const Case& next : job.cases) {
      entries.push_back({&next, &job.device, estimate_seconds(next, job.device.kind)});
      seconds += entries.back().seconds;
      most_bytes = std::max(most_bytes, next.problem.total_bytes());
    }
    longest = std::max(longest, seconds);
  }
  if (holds_whole_rows(format)) return as_records(entries, format);
  if (format == Format::kHtml || format == Format::kSvg) {
    throw BadInput(
        "--dry-run has nothing to chart; use --format text, json, jsonl, csv or markdown");
  }
  Table table = as_table(entries, jobs.size() > 1, remarks);
  table.closing = {fmt::format(
      "{}, with matrices of up to {}: roughly {} on {}", counted(entries.size(), "case"),
      bytes_in_words(most_bytes), seconds_in_words(rounded(longest, 2).value_or(0)),
      jobs[0].device.kind == DeviceKind::kGpu ? "an H100" : "a few CPU cores")};
  return format == Format::kText ? table_as_text(table) : table_as_markdown(table);
}

}  // namespace gemmflops
