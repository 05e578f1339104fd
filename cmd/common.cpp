#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cmd/commands.hpp"
#include "core/values.hpp"

namespace gemmflops {

Format chosen_format(const Request::Value& format, bool json) {
  if (!format) return json ? Format::kJson : Format::kText;
  return parse_flag("format", *format, [&](std::string_view text) {
    const auto chosen = static_cast<Format>(parse_choice(text, kFormatNames));
    if (json && chosen != Format::kJson) throw BadInput("--json asks for another; give one");
    return chosen;
  });
}

FileReading read_and_warn(const std::string& file, Console& console) {
  FileReading reading = blaming(file, [&] { return read_result_file(file); });
  if (reading.cut_off && reading.rows.empty()) throw BadInput(file + ": " + *reading.cut_off);
  if (reading.cut_off) {
    console.warning(fmt::format("{} is cut off, and has {}: {}", file,
                                counted(reading.rows.size(), "whole row"), *reading.cut_off));
  }
  if (!reading.foreign_fields.empty()) {
    console.warning(fmt::format("{}: left out, as no field of this version's rows: {}", file,
                                fmt::join(reading.foreign_fields, ", ")));
  }
  if (reading.contradiction) console.warning(file + ": " + *reading.contradiction);
  return reading;
}

}  // namespace gemmflops
