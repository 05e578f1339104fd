#include <algorithm>
#include <random>
#include <sstream>

#include "results/formats.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

const std::filesystem::path kSource = GEMMFLOPS_SOURCE_DIR;

std::string refusal(const std::string& text) {
  return refusal_of([&] { read_rows(text); });
}

TEST(Text, AReaderCanRedoARowFromTheHeading) {
  Row slow = row_for(case_of({Dtype::kFp32, {}, 1024, 2048, 512}, timed({})), "naive");
  slow.environment.reset();
  slow.device = "0";
  slow.device_name = "Card";
  slow.processors = 132;
  slow.status = status::kTooSlow;
  slow.reason = "one launch would take about 20 s";
  EXPECT_EQ(written({measured_row(), slow}, Format::kText),
            R"(GPU 0: Card, 132 SMs
C(1024×2048) = A(1024×512)·B(512×2048), fp32, layout nn, normal data, cold cache
FLOP = 2·m·n·k = 2·1024·2048·512 = 2,147,483,648
fp32 peak = 66,908 GFLOPS: 132 SMs x 256 FLOP/clock x 1980 MHz

kernel  time (ms)  GFLOPS  % of peak  vs cublas    error
tuned     0.05000  42,950       64.2      0.90×  4.2e-07
naive    too_slow       -          -          -        -  [1]

[1] one launch would take about 20 s
)");
}

TEST(Text, ShowsWhatVariesAndFitsAHundredColumns) {
  Row other = measured_row("cublas-best");
  other.n = 50257;
  EXPECT_TRUE(
      contains(written({measured_row(), other}, Format::kText), "1024×50257×512  cublas-best"));

  other.dtype = "fp8-fast";
  other.fill = "positive";
  other.label = std::string(150, 'x') + "\n\x1b[2J";
  other.notes = std::string(90, 'y') + " " + std::string(90, 'z');
  const std::string text = written({measured_row(), other}, Format::kText);
  EXPECT_TRUE(contains(text, "dtype fp8-fast, m×n×k 1024×50257×512, fill positive"));
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
  for (const std::string_view line : split(text, '\n')) {
    EXPECT_LE(std::ranges::count_if(line, [](char byte) { return (byte & 0xc0) != 0x80; }), 100);
  }
}

TEST(Markdown, LabelsStayText) {
  Row row = measured_row();
  row.label = "<b>a|b</b>\n*c*";
  EXPECT_TRUE(contains(written({measured_row(), row}, Format::kMarkdown),
                       R"(| \<b\>a\|b\</b\> \*c\* | tuned | 0.05000 | 42,950 |)"));
}

TEST(Csv, LabelsStayTextInASpreadsheet) {
  const auto first_cell = [](const char* label) {
    Row row = measured_row();
    row.label = label;
    const std::string line = written({row}, Format::kCsv).substr(written({}, Format::kCsv).size());
    return line.substr(0, line.find(",tuned"));
  };
  EXPECT_EQ(first_cell("=1+1"), "'=1+1");
  EXPECT_EQ(first_cell("@x"), "'@x");
  EXPECT_EQ(first_cell("a,\"b\"\nc"), "\"a,\"\"b\"\"\nc\"");
}

TEST(Formats, RandomRowsReadBackAsWritten) {
  std::mt19937 random(5);
  constexpr std::array kPieces{"a", ",", "\"", "\n", "\r\n", "=", "'",
                               " ", "-", ";",  "\t", "é",    "\\"};
  std::vector<Row> rows(300, measured_row());
  for (Row& row : rows) {
    std::string label = kPieces.at(random() % kPieces.size());
    while (random() % 4 != 0) label += kPieces.at(random() % kPieces.size());
    row.label = label;
    row.alpha = -std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 200) - 100);
    row.flop = static_cast<Index>(random() << 30 | random());
  }
  for (const Format format : {Format::kJson, Format::kJsonLines, Format::kCsv}) {
    EXPECT_TRUE(read_rows(written(rows, format)) == rows);
  }
}

TEST(Formats, ReadersTakeWhatLoopsAndEditorsLeave) {
  const std::vector<Row> rows{measured_row()};
  for (const Format format : {Format::kJson, Format::kJsonLines, Format::kCsv}) {
    const std::string text = written(rows, format);
    EXPECT_EQ(read_rows(text + text).size(), 2U);
    std::string windows = "\xef\xbb\xbf";
    for (const char letter : text + '\n') windows += letter == '\n' ? "\r\n" : std::string{letter};
    EXPECT_TRUE(read_rows(windows) == rows);
    EXPECT_TRUE(read_rows(written({}, format)).empty());
  }
}

TEST(Formats, ReadersNameWhatTheyCannotKeep) {
  EXPECT_TRUE(contains(refusal("[\n{\"m\": 1,\n"), "line 3: not valid JSON"));
  EXPECT_TRUE(contains(refusal(R"([{"status":"ok","schema":2}])"), "upgrade"));
  EXPECT_TRUE(
      contains(refusal(R"([{"mine":[1],"status":"ok","schema":1}])"), "'mine' is not a field"));
  EXPECT_TRUE(contains(refusal("status,schema,m\nok,1,big\n"), "line 2: m is 'big'"));
  EXPECT_TRUE(contains(refusal("status,schema\n\"ok,1\n"), "never closed"));
  EXPECT_TRUE(contains(refusal("status,schema\nok\n"), "1 cells"));
}

TEST(Formats, ACsvThatASpreadsheetSavedStillReads) {
  const FileReading reading = read_results(
      "My runs;;\n\nM;n;k;batch;Status;flop;gflops;rel_error;cuda;schema;my note;;\r\n"
      "4.096;4096,0;4096;1;ok;1,37439E+11;51.059,5;4,2E-07;13;1;good;;\r\n;;;\r\n");
  const Row& row = reading.rows.at(0);
  EXPECT_TRUE(row.m == 4096 && row.n == 4096 && row.cuda == "13.0");
  EXPECT_EQ(row.flop, 137438953472);
  EXPECT_EQ(row.gflops, 51059.5);
  EXPECT_EQ(row.rel_error, 4.2e-7);
  EXPECT_EQ(reading.foreign_fields, std::vector<std::string>{"'my note'"});
}

TEST(Formats, TheOtherNumbersOfACsvSayWhichMarkDividesThousands) {
  const auto clock = [](const char* cells) {
    return read_rows(std::string("status;schema;device;Time Ms;alpha;beta;clock_mhz\nok;1;") +
                     cells)
        .at(0);
  };
  EXPECT_EQ(clock("0;0,5;1,0;0,25;1.577").clock_mhz, 1577);
  EXPECT_EQ(clock("0;0,5;1,0;0,25;1,577").clock_mhz, 1.577);
  EXPECT_EQ(clock("0;0.5;1.0;0.25;1,577").clock_mhz, 1577);
  EXPECT_EQ(clock("0.0;0.5;1.0;0.25;1.577").device, "0");
  EXPECT_TRUE(contains(refusal_of([&] { clock("0;1;1;0;1.577"); }), "two ways"));
}

TEST(Formats, AFileCutAnywhereGivesItsWholeRows) {
  Row row = measured_row();
  row.launch_floor_ms = 1;
  for (const Format format : {Format::kJson, Format::kJsonLines, Format::kCsv}) {
    const std::string text = written({row, row}, format);
    for (std::size_t size = text.size() - 90; size < text.size() - 4; ++size) {
      const FileReading reading = read_results(text.substr(0, size));
      EXPECT_TRUE(reading.cut_off && reading.rows == std::vector{row}) << text.substr(0, size);
    }
  }
}

TEST(Formats, AKilledRunInAShellLoopCostsNoWholeRow) {
  const std::string whole = written({measured_row()}, Format::kJson);
  const FileReading reading = read_results(whole + whole.substr(0, whole.rfind('}') + 1) + whole);
  EXPECT_TRUE(reading.cut_off && reading.rows.size() == 3);
}

TEST(Formats, DamagedFilesAreRefusedOrCanBeShownInEveryFormat) {
  std::mt19937 random(9);
  int shown = 0;
  for (int round = 0; round < 600; ++round) {
    const Format format = round % 2 == 0 ? Format::kJson : Format::kCsv;
    try {
      const FileReading reading =
          read_results(mutated(written({measured_row(), measured_row("x")}, format), random));
      EXPECT_EQ(read_rows(written(reading.rows, Format::kJson)).size(), reading.rows.size());
      EXPECT_FALSE(contains(written(reading.rows, Format::kHtml), "nan,"));
      ++shown;
    } catch (const BadInput& error) {
      EXPECT_TRUE(contains(error.what(), "line ") || contains(error.what(), "our header"))
          << error.what();
    }
  }
  EXPECT_GT(shown, 50);
}

// The files in tests/data are as a release wrote them, and must open in every later one.
TEST(Formats, ReleasedFilesOpenWhole) {
  const std::vector<Row> rows = read_rows(read_file(kSource / "tests/data/schema-1.json"));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].label, "=first, \"run\"");
  EXPECT_EQ(rows[0].flop, 524288);
  EXPECT_TRUE(rows[0].epilogue == "none" && rows[0].out_dtype == rows[0].dtype &&
              rows[0].experts == 1);
  EXPECT_TRUE(rows[0].scale == "none" && !rows[0].lda && !rows[0].routing);
  EXPECT_TRUE(rows[0].ok() && rows[0].gflops);
  EXPECT_EQ(rows[1].status, status::kOutOfMemory);
  const std::string csv = read_file(kSource / "tests/data/schema-1.csv");
  EXPECT_TRUE(read_rows(csv) == rows);
  EXPECT_TRUE(written({}, Format::kCsv).starts_with(csv.substr(0, csv.find('\n'))));
}

TEST(Formats, FilesWithTheNewAxesOpenWhole) {
  const std::vector<Row> rows = read_rows(read_file(kSource / "tests/data/release-0.2.json"));
  ASSERT_EQ(rows.size(), 7U);
  EXPECT_TRUE(rows[0].scale == "block" && rows[0].experts == 8 && rows[0].routing == "random");
  EXPECT_EQ(rows[1].epilogue, "bias-gelu");
  EXPECT_TRUE(rows[3].out_dtype == "fp32" && rows[3].lda == 32 && rows[3].ldc == 64);
  EXPECT_EQ(rows[4].plugin_digest, "fnv-16821119ca5c1ce8");
  EXPECT_TRUE(rows[6].resizes == "vocab_size" && rows[6].resized_to == 1024);

  const std::string csv = read_file(kSource / "tests/data/release-0.2.csv");
  EXPECT_TRUE(read_rows(csv) == rows);
  // Later fields go at the end, so each line that was read starts one that is written.
  const std::string again = "\n" + written(rows, Format::kCsv);
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);)
    EXPECT_TRUE(contains(again, "\n" + line)) << line;
}

TEST(Formats, AnAxisThatAFileLacksHasItsDefault) {
  const std::vector<Row> rows = read_rows(
      "status,schema,kernel,dtype,m,n,k\nok,1,tuned,fp32,1024,2048,512\nok,1,x,fp8,,,\nok,1,x,fp4,,"
      ",\n");
  EXPECT_EQ(asked_json(rows.at(0)).dump(),
            replace_all(asked_json(measured_row()).dump(), "\"burst\"", "null"));
  EXPECT_TRUE(rows.at(1).layout == "nt" && !rows[1].m && !rows[1].label);
  EXPECT_EQ(rows[1].out_dtype, "bf16");
  EXPECT_TRUE(rows.at(2).dtype == "fp4" && rows[2].batch == 1);
}

TEST(Formats, AReleasedTooSlowRowStillSaysWhichLimitItMet) {
  Row row;
  row.reason = "one launch would take about 20 s; --max-time is 10 s";
  EXPECT_EQ(too_slow_reason(20, 10), row.reason);
  EXPECT_TRUE(was_too_slow_for(row, 10) && !was_too_slow_for(row, 20));
}

TEST(Docs, ListEveryField) {
  const std::string page = read_file(kSource / "docs/rows.md");
  for (const Field& field : kFields)
    EXPECT_TRUE(contains(page, "`" + std::string(field.name) + "`"));
}

}  // namespace
}  // namespace gemmflops::test
