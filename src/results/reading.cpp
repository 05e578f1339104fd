#include "results/reading.hpp"

#include <fmt/format.h>

#include "results/csv_rows.hpp"
#include "results/json_rows.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {

void Reading::note_foreign_field(std::string_view name) {
  constexpr std::size_t kMostNamed = 10;
  if (foreign_fields.size() < kMostNamed) add_once(foreign_fields, fmt::format("'{:.40}'", name));
}

std::vector<Row> Reading::whole() && {
  if (cut_off) throw BadInput(*cut_off);
  if (!foreign_fields.empty()) {
    throw BadInput(foreign_fields[0] + " is not a field of this version's rows");
  }
  return std::move(rows);
}

Reading read_results(std::string_view text) {
  text = without_byte_order_mark(text);
  const std::string_view content = trim(text);
  if (content.empty()) return {};
  return content.starts_with('[') || content.starts_with('{') ? read_json_rows(text)
                                                              : read_csv_rows(text);
}

Reading read_result_file(const std::string& name) {
  return read_results(InputFile(name).rest(std::size_t{8} << 30));
}

}  // namespace gemmflops
