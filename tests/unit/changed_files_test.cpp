// Result files that an editor or a spreadsheet has been at.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "plan/read/shape_list.hpp"
#include "plan/read/suite.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

using Rows = std::vector<Row>;

const std::filesystem::path kResults = GEMMFLOPS_SOURCE_DIR "/results";

std::string refusal(const std::string& text) {
  return refusal_of([&] { read_results(text); });
}

/// Two kernels of one case, with every figure that follows from another.
Rows sound_rows() {
  Row row = measured_row("cublas");
  row.gbytes_per_s = 293.6013;
  row.speedup = 1;
  row.clock_mhz = 1755;
  row.peak_at_clock_pct = 72.42;
  row.power_w = 612.5;
  row.gflops_per_w = 70.12;
  row.worst_gflops = 42001.5;
  row.rel_error = 4.213e-7;
  row.rel_error_limit = 5.512e-6;
  row.checked_pct = 12.345;
  Rows rows{row, row};
  rows[1].kernel = "tuned";
  return rows;
}

TEST(ChangedFiles, MeasuredRowsContradictNothingHoweverTheyAreRounded) {
  std::size_t seen = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kResults)) {
    if (entry.path().extension() != ".csv") continue;
    const FileReading original = read_result_file(entry.path());
    EXPECT_EQ(original.contradiction, std::nullopt) << entry.path();
    for (const char* display : {"{:.0f}", "{:.2f}", "{:.0e}", "{:.2e}"}) {
      Rows rows = original.rows;
      rows.resize(std::min<std::size_t>(rows.size(), 20));
      for (Row& row : rows) {
        for (const Field& field : kFields) {
          const auto* member = std::get_if<Real Row::*>(&field.member);
          if (member == nullptr || !(row.**member)) continue;
          row.** member =
              to_number<double>(fmt::format(fmt::runtime(display), (row.**member).value_or(0)));
        }
      }
      EXPECT_EQ(read_results(written(rows, Format::kCsv)).contradiction, std::nullopt)
          << entry.path() << display;
      seen += rows.size();
    }
  }
  EXPECT_GT(seen, 500U);
}

TEST(ChangedFiles, AnyOneFigureThatGrewAThousandfoldIsNamedWithItsLine) {
  EXPECT_EQ(read_results(written(sound_rows(), Format::kCsv)).contradiction, std::nullopt);
  for (const auto member :
       {&Row::time_ms, &Row::gflops, &Row::gbytes_per_s, &Row::speedup, &Row::peak_gflops,
        &Row::peak_pct, &Row::clock_mhz, &Row::peak_at_clock_pct, &Row::power_w, &Row::gflops_per_w,
        &Row::worst_gflops, &Row::rel_error, &Row::checked_pct}) {
    Rows rows = sound_rows();
    rows[1].*member = (rows[1].*member).value_or(0) * 1000;
    const Text warning = read_results(written(rows, Format::kJson)).contradiction;
    EXPECT_TRUE(contains(warning, "line 3: ") && contains(warning, "of 1 row") &&
                contains(warning, "use the original"))
        << written(rows, Format::kCsv);
  }
}

TEST(ChangedFiles, ACsvThatIsAThousandfoldOffIsRefusedAndAnEditedOneOpens) {
  Rows rows = sound_rows();
  rows[1].gflops = 42949670;
  const std::string csv = written(rows, Format::kCsv);
  for (const std::string& text : {csv, csv.substr(0, csv.size() - 1)}) {
    EXPECT_TRUE(
        contains(refusal(text),
                 "line 3: gflops is 42949670, but flop over time_ms is 42949.7: a spreadsheet"));
  }
  rows = sound_rows();
  rows[0].m = 1000;
  const FileReading reading = read_results(written(rows, Format::kCsv));
  EXPECT_TRUE(reading.rows == rows &&
              contains(reading.contradiction, "line 2: flop is 2147483648"));
}

TEST(ChangedFiles, ErrorsThatGrewTogetherShowInTheirDecimalMark) {
  const auto verdict = [](const char* cells) {
    return refusal(std::string("status;schema;time_ms;rel_error;rel_error_limit\nok;1;") + cells +
                   '\n');
  };
  EXPECT_TRUE(contains(verdict("2.69264;1,15E-03;1,56E-02"), "line 2: rel_error is 1,15E-03"));
  EXPECT_TRUE(contains(verdict("2.69264;4.2e-07;0,01556"), "line 2: rel_error_limit is 0,01556"));
  EXPECT_EQ(verdict("2,69264;1,15E-06;1,56E-05"), "accepted");
  EXPECT_EQ(verdict("2.69264;2,00E-06;1.556e-05"), "accepted");
}

TEST(ChangedFiles, TextInAnotherEncodingIsRefusedWithItsLineAndTheWayOut) {
  Rows rows = sound_rows();
  rows[1].label = "tête";
  const auto saved = [&](Format format) { return replace_all(written(rows, format), "ê", "\xea"); };
  EXPECT_EQ(refusal(saved(Format::kCsv)), std::string("line 3: label: ") + kNotUtf8);
  EXPECT_EQ(refusal(saved(Format::kJson)), std::string("line 3: ") + kSaveAsUtf8);
  EXPECT_EQ(refusal("status,schema,m\nok,1,4\xa0"
                    "096\n"),
            std::string("line 2: m: ") + kNotUtf8);
  EXPECT_EQ(refusal_of([] { read_shape_table("m,n,k,label\n1,1,1,t\xeate\n"); }),
            std::string("line 2: column label: ") + kNotUtf8);
  EXPECT_EQ(refusal_of([] { parse_suite("{\n\"label\": \"t\xeate\"}", {}); }),
            std::string("line 2: ") + kSaveAsUtf8);
  // What is not read can't be garbled.
  EXPECT_EQ(refusal("L\xe4ufe\nstatus,schema\nok,1\n"), "accepted");
}

}  // namespace
}  // namespace gemmflops::test
