#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_set>
#include <utility>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "plan/read/dialect.hpp"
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

bool has_column(const Cells& cells, std::string_view name) {
  return std::ranges::find(cells, name, plain_heading) != cells.end();
}

class TableReader {
 public:
  TableReader(const CsvReader& csv, bool amid_prose, const Overridden& overridden)
      : csv_(csv), overridden_(overridden), amid_prose_(amid_prose) {}

  ShapeList read() {
    try {
      while (csv_.next(cells_)) {
        if (columns_.empty() || (!all_digits(cell("m")) && is_shape_header(cells_))) {
          read_header();
        } else if (!is_comment() && !is_prose()) {
          read_case();
        }
      }
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("line {}: {}", csv_.line(), error.what()));
    }
    if (list_.cases.empty()) throw BadInput("it has a header, but no shapes");
    if (converted_) {
      list_.notices.emplace_back(
          "it is read as column-major, as BLAS's transA and transB are, so in our row-major terms "
          "m "
          "and n change places, and so do the two flags" +
          std::string(columns_.contains("lda") || columns_.contains("ldb") ? ", and lda and ldb"
                                                                           : ""));
    }
    if (!extras_.empty()) {
      list_.warnings.push_back(fmt::format("some cases will be measured without: {:.300}",
                                           fmt::to_string(fmt::join(extras_, ", "))));
    }
    return std::move(list_);
  }

 private:
  void read_header() {
    columns_.clear();
    width_ = cells_.size();
    unread_.clear();
    first_b_.reset();
    results_ = has_column(cells_, "schema") && has_column(cells_, "status");
    // Benchmarks print a banner for each run, and a row for each kernel that they try.
    amid_prose_ |= has_column(cells_, "hipblasltgflops") || has_column(cells_, "rocblasgflops");
    repeats_cases_ = results_ || trim(cells_[0]).starts_with('[');
    const std::vector<std::string> known = known_columns(results_);
    std::vector<std::size_t> others;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const auto name = std::ranges::find(known, plain_heading(cells_[i]), plain_heading);
      if (name == known.end()) {
        others.push_back(i);
      } else if (!columns_.emplace(*name, i).second) {
        throw BadInput(fmt::format("the column {} stands twice; remove one", *name));
      }
    }
    std::vector<std::string> ignored;
    for (const std::size_t i : others) {
      const std::string plain = plain_heading(cells_[i]);
      if (results_ || plain.empty()) continue;
      const std::string_view meant = column_meant_by(plain);
      if (!meant.empty() && columns_.emplace(meant, i).second) continue;
      ignored.push_back(fmt::format("{:.30}", trim(cells_[i])));
      unread_.push_back({i, ignored.back(), plain});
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
    if (trim(cells_[0]) == "```") return true;  // It was copied from Markdown.
    const auto is_size = [&](const char* column) { return all_digits(cell(column).substr(0, 1)); };
    return trim(cells_[0]).starts_with('#') && !(is_size("m") && is_size("n") && is_size("k"));
  }

  [[nodiscard]] bool is_prose() const {
    const auto is_size = [&](const char* column) { return all_digits(cell(column).substr(0, 1)); };
    return amid_prose_ && std::ranges::count_if(std::array{"m", "n", "k"}, is_size) < 2;
  }

  /// Says whether the cell has text, which then goes to `parse`.
  bool take(std::string_view column, const auto& parse) const {
    if (cell(column).empty()) return false;
    try {
      parse(cell(column));
    } catch (const BadInput& error) {
      if (overridden_.contains(column)) return false;
      throw BadInput(fmt::format("column {}: {:.300}", column,
                                 is_utf8(cell(column)) ? error.what() : kNotUtf8));
    }
    return true;
  }

  void take_axis(const Axis& axis, ListedCase& listed) const {
    const std::string_view column = axis.field->name;
    if (column == "dtype") return;  // Several columns have a say in it.
    const bool given = take(column, [&](std::string_view text) {
      if (column == "out_dtype") return axis.parse(type_name(text), listed.job);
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
    take_dialect(listed);
    require_all_read(listed);
    // The dtype's own output goes with the dtype, should a flag change that.
    if (listed.gives("dtype") && problem.output == describe(problem.dtype).output)
      problem.output.reset();

    if (is_total(problem)) {
      list_.notices.push_back(
          fmt::format("line {} is left out, as it is the total of those above", csv_.line()));
      return;
    }
    if ((repeats_cases_ || has_operands()) && !is_first_row_of_its_case()) return;
    sum_of_k_ += problem.k;
    list_.cases.push_back(std::move(listed));
    require_within_case_limit(static_cast<double>(list_.cases.size()));
  }

  /// As CUTLASS's profiler writes them.
  [[nodiscard]] bool has_operands() const {
    return cell("A").ends_with(":row") || cell("A").ends_with(":column");
  }

  /// A column B of numbers is the batch, and any other is the operand.
  void take_b(ListedCase& listed) {
    take("B", [&](std::string_view text) {
      const bool is_number = all_digits(text.substr(0, 1));
      if (!first_b_) first_b_ = text;
      if (is_number != all_digits(first_b_->substr(0, 1))) {
        throw BadInput(fmt::format(
            "it has both '{:.30}' and '{:.30}', and a batch takes numbers alone", *first_b_, text));
      }
      if (is_number) listed.job.problem.batch = parse_size(csv_.plain_number(text, true));
    });
  }

  void take_dialect(ListedCase& listed) {
    if (!listed.gives("batch")) take_b(listed);
    Translation translation;
    try {
      translation = apply_dialect([&](std::string_view column) { return cell(column); },
                                  overridden_.contains("dtype"), listed);
    } catch (const Unsupported& type) {
      throw BadInput(fmt::format(
          "column dtype: '{}' is unknown; give --dtype in its place, or write one of {}",
          type.what(), find_axis("dtype")->help));
    }
    converted_ |= translation.column_major;
    if (translation.extras.empty()) return;
    listed.job.caveat = fmt::format("measured without what the listed call has: {}",
                                    fmt::join(translation.extras, ", "));
    for (const std::string& extra : translation.extras) {
      if (extras_.size() < kMostExtras) add_once(extras_, extra);
    }
  }

  void require_all_read(const ListedCase& listed) const {
    for (const Unread& column : unread_) {
      const std::string_view text =
          column.position < cells_.size() ? trim(cells_[column.position]) : "";
      const auto field = field_changed_by(column.plain, text, listed);
      if (!field || overridden_.contains(*field)) continue;
      throw BadInput(fmt::format(
          "the column {0}, with '{1:.30}', looks as if it changes the product. If it is the {2}, "
          "name it so, or give --{2}; if not, rename or remove it",
          column.heading, text, *field));
    }
  }

  [[nodiscard]] bool is_total(const Problem& problem) const {
    return problem.k == sum_of_k_ && std::ranges::any_of(cells_, [](const std::string& text) {
             const std::string word = plain_heading(text);
             return word.starts_with("total") || word == "grandtotal" || word == "sum";
           });
  }

  /// A result file has a row for each kernel and device.
  bool is_first_row_of_its_case() {
    std::string key;
    for (const auto& column : columns_) key.append(cell(column.first)).push_back('\0');
    return seen_.insert(std::move(key)).second;
  }

  struct Unread {
    std::size_t position;
    std::string heading;
    std::string plain;
  };
  static constexpr std::size_t kMostExtras = 20;

  CsvReader csv_;
  const Overridden& overridden_;
  bool amid_prose_;
  bool repeats_cases_ = false;
  std::vector<Unread> unread_;
  std::vector<std::string> extras_;
  std::optional<std::string> first_b_;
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

bool is_shape_header(const Cells& cells) {
  return has_column(cells, "m") && has_column(cells, "n") && has_column(cells, "k");
}

bool has_shape_header(std::string_view beginning) {
  return CsvReader::at_header(beginning, is_shape_header).has_value();
}

ShapeList read_shape_table(const CsvReader& csv, bool amid_prose, const Overridden& overridden) {
  return TableReader(csv, amid_prose, overridden).read();
}

ShapeList read_shape_table(std::string_view text, const Overridden& overridden) {
  const std::optional<CsvReader> csv = CsvReader::at_header(text, is_shape_header);
  if (!csv) {
    throw BadInput(trim(text).empty() ? "it is empty" : kNeitherTableNorLog);
  }
  return read_shape_table(*csv, false, overridden);
}

}  // namespace gemmflops
