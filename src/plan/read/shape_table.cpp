#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_set>
#include <utility>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "plan/read/shape_list.hpp"
#include "util/csv.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// The columns that count, the usual ones first.
std::vector<std::string> known_columns(bool results) {
  std::vector<std::string> names{"m", "n", "k", "label", "dtype", "layout", "batch", "calls"};
  for (const Axis& axis : axes()) {
    if (results || !axis.column_of_results_only) add_once(names, std::string(axis.field->name));
  }
  names.insert(names.end(), {"transa", "transb"});
  return names;
}

/// "Trans_A " is transa.
std::string column_name(const std::string& cell) {
  std::string name = lower_case(trim(replace_all(cell, "\u00a0", " ")));
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '#'; });
  return name;
}

bool has_column(const Cells& cells, std::string_view name) {
  return std::ranges::find(cells, name, column_name) != cells.end();
}

bool is_header(const Cells& cells) {
  return has_column(cells, "m") && has_column(cells, "n") && has_column(cells, "k");
}

bool parse_transposed(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSpellings{"n", "t", "false", "true",
                                                       "0", "1", "no",    "yes"};
  const std::string spelling = lower_case(text);
  // On real matrices, BLAS's conjugate transpose is the plain one.
  return spelling == "c" || parse_choice(spelling, kSpellings) % 2 == 1;
}

class TableReader {
 public:
  explicit TableReader(const CsvReader& csv) : csv_(csv) {}

  ShapeList read() {
    try {
      while (csv_.next(cells_)) {
        if (columns_.empty() || (!all_digits(cell("m")) && is_header(cells_))) {
          read_header();
        } else if (!is_comment()) {
          read_case();
        }
      }
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("line {}: {}", csv_.line(), error.what()));
    }
    if (list_.cases.empty()) throw BadInput("it has a header, but no shapes");
    if (converted_) {
      list_.notices.emplace_back(
          "transA and transB are read as column-major BLAS flags, so in our row-major terms m and "
          "n change places, and so do the two flags" +
          std::string(columns_.contains("lda") || columns_.contains("ldb") ? ", and lda and ldb"
                                                                           : ""));
    }
    return std::move(list_);
  }

 private:
  void read_header() {
    columns_.clear();
    width_ = cells_.size();
    std::vector<std::string> ignored;
    results_ = has_column(cells_, "schema") && has_column(cells_, "status");
    const std::vector<std::string> known = known_columns(results_);
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const auto name = std::ranges::find(known, column_name(cells_[i]), column_name);
      if (name != known.end() && !columns_.emplace(*name, i).second)
        throw BadInput(fmt::format("the column {} stands twice; remove one", *name));
      if (name == known.end() && !results_ && !column_name(cells_[i]).empty())
        ignored.push_back(fmt::format("{:.30}", trim(cells_[i])));
    }
    if (!ignored.empty()) {
      add_once(list_.notices,
               fmt::format("ignoring the columns {:.200}; those that count are {}",
                           fmt::to_string(fmt::join(ignored, ", ")), fmt::join(known, ", ")));
    }
    if (columns_.contains("transa") != columns_.contains("transb")) {
      throw BadInput("it has only one of transA and transB; give both, or a layout column");
    }
  }

  [[nodiscard]] std::string_view cell(std::string_view column) const {
    const auto found = columns_.find(column);
    return found == columns_.end() || found->second >= cells_.size() ? ""
                                                                     : trim(cells_[found->second]);
  }

  /// A label or a row's number may start with # too, and so does a formula that failed.
  [[nodiscard]] bool is_comment() const {
    constexpr std::array<std::string_view, 7> kErrors{"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                                      "#NUM!",   "#REF!", "#VALUE!"};
    if (std::ranges::count(kErrors, trim(cells_[0])) > 0) return false;
    const auto is_size = [&](const char* column) { return all_digits(cell(column).substr(0, 1)); };
    return trim(cells_[0]).starts_with('#') && !(is_size("m") && is_size("n") && is_size("k"));
  }

  /// Says whether the cell has text, which then goes to `parse`.
  bool take(std::string_view column, const auto& parse) const {
    if (cell(column).empty()) return false;
    try {
      parse(cell(column));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("column {}: {:.300}", column,
                                 is_utf8(cell(column)) ? error.what() : kNotUtf8));
    }
    return true;
  }

  void take_axis(const Axis& axis, ListedCase& listed) const {
    const std::string_view column = axis.field->name;
    const bool given = take(column, [&](std::string_view text) {
      if (axis.takes == Axis::kChoices) return axis.parse(text, listed.job);
      if (axis.takes != Axis::kText)
        return axis.parse(csv_.plain_number(text, axis.takes != Axis::kReal), listed.job);
      // In our own files, the spaces around a label are part of it.
      axis.parse(text_of_csv_cell(results_ ? cells_[columns_.find(column)->second] : text),
                 listed.job);
    });
    if (given) listed.given.push_back(column);
    if (!given && axis.role == Axis::kExtent)
      throw BadInput(fmt::format("column {} is empty", column));
  }

  void read_case() {
    for (std::size_t i = width_; i < cells_.size(); ++i) {
      if (trim(cells_[i]).empty()) continue;
      throw BadInput(
          fmt::format("{} cells, and the header has {}; put quotes around a cell that "
                      "holds the separator",
                      cells_.size(), width_));
    }
    ListedCase listed;
    Problem& problem = listed.job.problem;
    // A line that is no case at all is best told by its sizes.
    for (const bool extents : {true, false}) {
      for (const Axis& axis : axes()) {
        if ((axis.role == Axis::kExtent) == extents) take_axis(axis, listed);
      }
    }
    take("calls", [&](std::string_view text) {
      listed.job.calls =
          parse_integer(csv_.plain_number(text, true), 0, std::numeric_limits<Index>::max());
    });
    take_blas_flags(listed);
    // The dtype's own output goes with the dtype, should a flag change that.
    if (listed.gives("dtype") && problem.output == describe(problem.dtype).output)
      problem.output.reset();

    if (is_total(problem)) {
      list_.notices.push_back(
          fmt::format("line {} is left out, as it is the total of those above", csv_.line()));
      return;
    }
    if (results_ && !is_first_row_of_its_case()) return;
    sum_of_k_ += problem.k;
    list_.cases.push_back(std::move(listed));
    require_within_case_limit(static_cast<double>(list_.cases.size()));
  }

  // A column-major C = A·B is, byte for byte, the row-major Cᵀ = Bᵀ·Aᵀ.
  void take_blas_flags(ListedCase& listed) {
    if (!columns_.contains("transa")) return;
    Problem& problem = listed.job.problem;
    Layout& layout = problem.layout;
    const bool has_a =
        take("transa", [&](auto text) { layout.b_transposed = parse_transposed(text); });
    const bool has_b =
        take("transb", [&](auto text) { layout.a_transposed = parse_transposed(text); });
    if (listed.gives("layout") ? has_a || has_b : !has_a || !has_b) {
      throw BadInput("give either a layout (row-major), or both transA and transB (column-major)");
    }
    if (!has_a) return;
    listed.given.emplace_back("layout");
    std::swap(problem.m, problem.n);
    std::swap(problem.lda, problem.ldb);
    converted_ = true;
  }

  [[nodiscard]] bool is_total(const Problem& problem) const {
    return problem.k == sum_of_k_ && std::ranges::any_of(cells_, [](const std::string& text) {
             const std::string word = column_name(text);
             return word.starts_with("total") || word == "grandtotal" || word == "sum";
           });
  }

  /// A result file has a row for each kernel and device.
  bool is_first_row_of_its_case() {
    std::string key;
    for (const auto& column : columns_) key.append(cell(column.first)).push_back('\0');
    return seen_.insert(std::move(key)).second;
  }

  CsvReader csv_;
  Cells cells_;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::size_t width_ = 0;
  std::unordered_set<std::string> seen_;
  Index sum_of_k_ = 0;
  bool results_ = false;
  bool converted_ = false;
  ShapeList list_;
};

}  // namespace

bool has_shape_header(std::string_view text) {
  return CsvReader::at_header(text, is_header).has_value();
}

ShapeList read_shape_table(std::string_view text) {
  const std::optional<CsvReader> csv = CsvReader::at_header(text, is_header);
  if (!csv) {
    throw BadInput(trim(text).empty() ? "it is empty" : kNeitherTableNorLog);
  }
  return TableReader(*csv).read();
}

}  // namespace gemmflops
