#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <unordered_set>
#include <utility>

#include "plan/read/shape_list.hpp"
#include "plan/sizes.hpp"
#include "plan/values.hpp"
#include "util/csv.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr std::array<std::string_view, 12> kColumns{"m",     "n",      "k",      "label",
                                                    "dtype", "layout", "batch",  "calls",
                                                    "alpha", "beta",   "transa", "transb"};
/// In someone else's table, these names may well mean something else.
constexpr std::array<std::string_view, 4> kResultColumns{"fill", "cache", "seed", "schema"};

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
          "n change places, and so do the two flags");
    }
    return std::move(list_);
  }

 private:
  void read_header() {
    columns_.clear();
    width_ = cells_.size();
    std::vector<std::string> ignored;
    const bool results = has_column(cells_, "schema") && has_column(cells_, "status");
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const std::string name = column_name(cells_[i]);
      const bool known = std::ranges::count(kColumns, name) > 0 ||
                         (results && std::ranges::count(kResultColumns, name) > 0);
      if (known && !columns_.emplace(name, i).second) {
        throw BadInput(fmt::format("the column {} stands twice; remove one", name));
      }
      if (!known && !results && !name.empty())
        ignored.push_back(fmt::format("{:.30}", trim(cells_[i])));
    }
    if (!ignored.empty()) {
      add_once(list_.notices,
               fmt::format("ignoring the columns {:.200}; those that count are {}",
                           fmt::to_string(fmt::join(ignored, ", ")), fmt::join(kColumns, ", ")));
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

  /// A label or a row's number may start with # too.
  [[nodiscard]] bool is_comment() const {
    const auto is_size = [&](const char* column) { return all_digits(cell(column).substr(0, 1)); };
    return trim(cells_[0]).starts_with('#') && !(is_size("m") && is_size("n") && is_size("k"));
  }

  /// Leaves `target` as it is for an empty cell, and says whether there was text.
  template <class Target, class Parse>
  bool take(std::string_view column, Target& target, const Parse& parse) const {
    if (cell(column).empty()) return false;
    try {
      target = parse(cell(column));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("column {}: {:.300}", column, error.what()));
    }
    return true;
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
    Case& job = listed.job;
    Problem& problem = job.problem;
    const auto size = [&](auto text) { return parse_size(csv_.plain_number(text, true)); };
    const auto real = [&](auto text) { return parse_real(csv_.plain_number(text, false)); };
    for (const auto& [name, extent] :
         {std::pair{"m", &problem.m}, {"n", &problem.n}, {"k", &problem.k}}) {
      if (!take(name, *extent, size)) throw BadInput(fmt::format("column {} is empty", name));
    }
    take("batch", problem.batch, size);
    take("alpha", problem.alpha, real);
    take("beta", problem.beta, real);
    take("dtype", problem.dtype, parse_dtype);
    take("fill", job.fill, parse_fill);
    take("cache", job.cache, parse_cache);
    take("seed", job.seed, [&](auto text) { return parse_seed(csv_.plain_number(text, true)); });
    take("calls", job.calls, [&](auto text) {
      return parse_integer(csv_.plain_number(text, true), 0, std::numeric_limits<Index>::max());
    });
    const bool results = columns_.contains("schema");
    take("label", job.label, [&](std::string_view text) {
      return parse_label(text_of_csv_cell(results ? cells_[columns_.at("label")] : text));
    });
    listed.has_layout = take("layout", problem.layout, parse_layout);
    take_blas_flags(listed);

    if (is_total(problem)) {
      list_.notices.push_back(
          fmt::format("line {} is left out, as it is the total of those above", csv_.line()));
      return;
    }
    if (results && !is_first_row_of_its_case()) return;
    sum_of_k_ += problem.k;
    list_.cases.push_back(std::move(listed));
    require_within_case_limit(static_cast<double>(list_.cases.size()));
  }

  // A column-major C = A·B is, byte for byte, the row-major Cᵀ = Bᵀ·Aᵀ.
  void take_blas_flags(ListedCase& listed) {
    if (!columns_.contains("transa")) return;
    Problem& problem = listed.job.problem;
    const bool has_a = take("transa", problem.layout.b_transposed, parse_transposed);
    const bool has_b = take("transb", problem.layout.a_transposed, parse_transposed);
    if (listed.has_layout ? has_a || has_b : !has_a || !has_b) {
      throw BadInput("give either a layout (row-major), or both transA and transB (column-major)");
    }
    if (std::exchange(listed.has_layout, true)) return;
    std::swap(problem.m, problem.n);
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
