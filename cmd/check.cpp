#include "analyze/check.hpp"

#include <algorithm>

#include "analyze/hosts.hpp"
#include "cmd/commands.hpp"
#include "core/environment.hpp"
#include "core/values.hpp"
#include "report/table.hpp"
#include "util/input_file.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

Standards standards_from(const CheckFlags& flags) {
  Standards standards;
  standards.tolerance_pct = parse_flag("tolerance", flags.tolerance, parse_percent);
  if (flags.min_peak_pct)
    standards.min_peak_pct = parse_flag("min-peak-pct", *flags.min_peak_pct, parse_percent);
  if (flags.expect)
    standards.expected_cards = parse_flag("expect", *flags.expect, parse_integer, 1, kMaxExtent);
  if (flags.hosts) {
    standards.own_host = host_name();
    standards.hosts = parse_flag("hosts", *flags.hosts, [](std::string_view name) {
      return parse_hosts(InputFile(std::string(name)).rest(std::size_t{64} << 20));
    });
  }
  return standards;
}

/// One node's bad file is a finding, and must not hide the others' rows.
Text add_rows_of(const std::string& file, std::vector<Row>& rows, Console& console) {
  try {
    FileReading reading = read_result_file(file);
    if (reading.contradiction) console.warning(file + ": " + *reading.contradiction);
    std::ranges::move(reading.rows, std::back_inserter(rows));
    if (reading.cut_off) return "is cut off: " + *reading.cut_off;
    if (reading.rows.empty()) return "is empty";
    if (file.ends_with(".partial.jsonl"))
      return "is cut off: its run was killed, or is still going";
    return std::nullopt;
  } catch (const BadInput& error) {
    return std::string("can't be read: ") + error.what();
  }
}

std::string as_json(const Health& health) {
  Json findings = Json::array();
  for (const Finding& finding : health.findings) {
    findings.push_back({{"kind", finding.kind},
                        {"host", or_null(finding.host)},
                        {"device", or_null(finding.device)},
                        {"device_uuid", or_null(finding.device_uuid)},
                        {"message", finding.message}});
  }
  return json_text({{"passed", health.findings.empty()},
                    {"cards", health.cards},
                    {"hosts", health.hosts},
                    {"findings", findings},
                    {"disturbed_rows", health.disturbed_rows}}) +
         '\n';
}

// A finding stays on one line, for grep.
std::string as_text(const Health& health) {
  std::string text;
  for (const Finding& finding : health.findings) {
    std::string place = finding.host.value_or("");
    if (finding.device) place += " device " + *finding.device;
    if (finding.device_uuid) place += " (" + *finding.device_uuid + ")";
    text += one_line(fmt::format("{}: {}{}", finding.kind, place.empty() ? "" : place + ": ",
                                 finding.message)) +
            '\n';
  }
  if (health.disturbed_rows > 0) {
    text += fmt::format("Other work on a busy device disturbed {}.\n",
                        counted(health.disturbed_rows, "row"));
  }
  return text + fmt::format("{}: {} on {}, {}\n", health.findings.empty() ? "Passed" : "Failed",
                            counted(health.cards, "card"), counted(health.hosts, "host"),
                            counted(health.findings.size(), "finding"));
}

}  // namespace

int check_command(const CheckFlags& flags, Console& console) {
  const Standards standards = standards_from(flags);
  if (flags.files.empty()) throw BadInput("check needs result files: gemmflops check FILES...");
  std::vector<Row> rows;
  std::vector<Finding> bad_files;
  for (const std::string& file : flags.files) {
    if (const Text fault = add_rows_of(file, rows, console))
      bad_files.push_back({"file", file + ' ' + *fault});
  }
  const bool none_exists = std::ranges::none_of(flags.files, [](const std::string& file) {
    std::error_code ignored;
    return file == "-" || std::filesystem::exists(file, ignored);
  });
  if (none_exists && standards.hosts.empty()) throw BadInput(bad_files.at(0).message);

  Health health = check_rows(rows, standards);
  std::ranges::move(bad_files, std::back_inserter(health.findings));
  console.result(flags.json ? as_json(health) : as_text(health));
  return health.findings.empty() ? kExitOk : kExitVerdictFailed;
}

}  // namespace gemmflops
