#include "tests/support/rows.hpp"

#include "tests/support/cases.hpp"

namespace gemmflops::test {

Row measured_row(const char* kernel) {
  Row row = row_for(case_of({Dtype::kFp32, {}, 1024, 2048, 512}, timed({})), kernel);
  row.status = status::kOk;
  row.math = "fp32";
  row.time_ms = 0.05;
  row.gflops = 42949.67;
  row.peak_gflops = 66908.16;
  row.peak_basis = "132 SMs x 256 FLOP/clock x 1980 MHz";
  row.peak_pct = 64.19;
  row.baseline = "cublas";
  row.speedup = 0.9;
  row.noise_pct = 0.5;
  row.rel_error = 4.2e-7;
  row.environment.reset();
  row.device = "0";
  row.device_name = "Card";
  row.processors = 132;
  return row;
}

std::string written(const std::vector<Row>& rows, Format format) {
  RowWriter writer(format);
  const std::string start = writer.add(rows);
  return start + writer.finish();
}

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view kLetters = "0019-.,;:\"\n\t []{}=ekx\xff";
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
    text.replace(random() % text.size(), random() % 3, random() % 2,
                 kLetters[random() % kLetters.size()]);
  }
  return text;
}

}  // namespace gemmflops::test
