// Every parser, for libFuzzer: see scripts/fuzz. The input's first byte chooses one, and what it
// accepts goes on through the code that uses it.
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "analyze/check.hpp"
#include "analyze/compare.hpp"
#include "analyze/hosts.hpp"
#include "core/values.hpp"
#include "plan/model/model.hpp"
#include "plan/plan.hpp"
#include "plan/read/shape_list.hpp"
#include "results/formats.hpp"
#include "results/reading.hpp"

namespace gemmflops {
namespace {

void use_results(std::string_view text) {
  const std::vector<Row> rows = read_results(text).rows;
  for (const Format format : {Format::kJson, Format::kCsv, Format::kText, Format::kHtml}) {
    RowWriter writer(format);
    std::string written = writer.add(rows);
    written += writer.finish();
    if (format == Format::kJson && read_results(written).rows.size() != rows.size()) std::abort();
  }
  compare_rows(rows, std::span(rows).subspan(rows.size() / 2), 3);
  check_rows(rows, {10, 50, 2, {"host"}});
}

void use_suite(std::string_view text) {
  Suite suite = parse_suite(text, {});
  suite.name = "fuzzed";
  // A shape of our own keeps it from opening the files that the input names.
  Request flags;
  flags.shape = {"1x2x3"};
  flags.axes["batch"] = {"1"};
  make_plan(flags, {{"a", "b"}, {"a"}, {"a"}, 8}, suite);
}

void parse(char choice, std::string_view text) {
  if (choice == 'r') use_results(text);
  if (choice == 's') use_suite(text);
  if (choice == 't') read_shape_table(text);
  if (choice == 'l') read_cublas_log([&] { return std::exchange(text, {}); });
  if (choice == 'o') read_other_log([&] { return std::exchange(text, {}); }, {});
  if (choice == 'a' && has_text_table(text)) read_text_table(text, {});
  if (choice == 'b') read_bare_list(text);
  if (choice == 'j') read_torch_trace([&] { return std::exchange(text, {}); });
  if (choice == 'm') model_cases(text, {"", {3}, 2, true});
  if (choice == 'h') parse_hosts(text);
  if (choice == 'n') parse_sizes(text.substr(0, 24));
  if (choice == 'x') parse_shape(text);
  if (choice == 'd') parse_seconds(text);
  if (choice == 'p') parse_percent(text);
}

}  // namespace
}  // namespace gemmflops

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  try {
    if (!input.empty()) gemmflops::parse(input[0], input.substr(1));
  } catch (const gemmflops::BadInput&) {
    return 0;
  }
  return 0;
}
