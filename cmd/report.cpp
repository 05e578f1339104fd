#include <algorithm>
#include <list>

#include "cmd/commands.hpp"
#include "results/result_file.hpp"
#include "util/errors.hpp"

namespace gemmflops {

int report_command(const ReportFlags& flags, Console& console) {
  const Format format = chosen_format(flags.format, flags.json);
  if (flags.files.empty()) throw BadInput("report needs result files: gemmflops report FILES...");
  for (const std::string& output : flags.outputs) format_of_output(output);

  std::vector<Row> rows;
  for (const std::string& file : flags.files) {
    FileReading reading = read_and_warn(file, console);
    if (reading.rows.empty()) console.warning(file + " has no rows");
    for (const std::string& output : flags.outputs) {
      std::error_code ignored;
      if ((reading.cut_off || !reading.foreign_fields.empty()) &&
          std::filesystem::equivalent(file, output, ignored)) {
        throw BadInput("writing over " + file +
                       " would lose what was left out; write to a new file");
      }
    }
    std::ranges::move(reading.rows, std::back_inserter(rows));
  }
  if (rows.empty()) throw BadInput("there are no rows to report");

  std::list<ResultFile> outputs;
  for (const std::string& name : flags.outputs) {
    for (const std::string& warning : outputs.emplace_back(name, Earlier{}).warnings())
      console.warning(warning);
  }
  for (ResultFile& output : outputs) output.commit(rows, {}, true);
  if (outputs.empty() || flags.format || flags.json) {
    RowWriter writer(format);
    console.result(writer.add(rows));
    console.result(writer.finish());
  }
  return kExitOk;
}

}  // namespace gemmflops
