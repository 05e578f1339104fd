#include "results/workbook.hpp"

#include <stdexcept>

#ifdef GEMMFLOPS_XLSX

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <xlsxwriter.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "results/saved_rows.hpp"
#include "util/json.hpp"
#include "util/posix.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// Excel's limits: a sheet's rows under the header, and a cell's characters.
constexpr std::size_t kRowsPerSheet = LXW_ROW_MAX - 1;
constexpr std::size_t kMostCellBytes = 32767;

constexpr lxw_col_t kColumns = kFields.size();

void check(lxw_error error) {
  if (error != LXW_NO_ERROR) throw std::runtime_error(lxw_strerror(error));
}

/// The library makes a temporary file for each sheet, and gives null where it can't.
template <class Part>
Part* made(Part* part) {
  if (part == nullptr) check(LXW_ERROR_CREATING_TMPFILE);
  return part;
}

/// The library ignores failed writes to a sheet's temporary file, and to the copy that it makes on
/// closing, and would give a workbook that is cut off.
void require_room(std::FILE* temporary) {
  constexpr double kOtherPartsBytes = 1 << 20;
  struct statvfs disk{};
  const bool failed = std::fflush(temporary) != 0 || std::ferror(temporary) != 0;
  if (failed || (fstatvfs(fileno(temporary), &disk) == 0 &&
                 static_cast<double>(disk.f_bavail * disk.f_frsize) <
                     static_cast<double>(std::ftell(temporary)) + kOtherPartsBytes)) {
    throw std::runtime_error(
        "the temporary folder has no room for a workbook; make some, or set TMPDIR");
  }
}

/// Spreadsheets read _x0041_ as A.
bool starts_with_escape(std::string_view text) {
  return text.starts_with("_x") && text.find_first_not_of("0123456789abcdefABCDEF", 2) == 6 &&
         text[6] == '_';
}

std::string cell_text(std::string_view given) {
  std::string text;
  for (; !given.empty(); given.remove_prefix(1)) {
    text += given[0];
    if (starts_with_escape(given.substr(0, 7))) text += "x005F_";
  }
  // XML has no place for these three, and the library escapes only the other control characters.
  text = replace_all(text, {"\0", 1}, "_x0000_");
  text = replace_all(replace_all(text, "\uFFFE", "_xFFFE_"), "\uFFFF", "_xFFFF_");
  if (text.size() > kMostCellBytes) text = text.substr(0, kMostCellBytes - 3) + "…";
  return is_utf8(text) ? text : Json::parse(json_text(text)).get<std::string>();
}

class Workbook {
 public:
  explicit Workbook(const std::string& path) {
    lxw_workbook_options options{};
    options.constant_memory = LXW_TRUE;
    book_.reset(made(workbook_new_opt(path.c_str(), &options)));
    header_ = made(workbook_add_format(book_.get()));
    format_set_bold(header_);
    whole_ = made(workbook_add_format(book_.get()));
    format_set_num_format(whole_, "0");  // Or a count of FLOP shows as 1.37E+11.
  }

  void add_sheet(const std::string& name, std::span<const Row> rows) {
    sheet_ = made(workbook_add_worksheet(book_.get(), name.c_str()));
    for (column_ = 0, row_ = 0; column_ < kColumns; ++column_) add_header(rows);
    for (const Row& row : rows) {
      ++row_;
      for (column_ = 0; column_ < kColumns; ++column_) {
        std::visit(
            [&](auto member) {
              if (const auto& value = row.*member) add_cell(*value);
            },
            kFields.at(column_).member);
      }
    }
    require_room(sheet_->optimize_tmpfile);
    worksheet_freeze_panes(sheet_, 1, 0);
    check(worksheet_autofilter(sheet_, 0, 0, row_, kColumns - 1));
  }

  void close() { check(workbook_close(book_.release())); }

 private:
  void add_header(std::span<const Row> rows) {
    constexpr std::size_t kFilterButton = 3;
    constexpr std::size_t kWidest = 40;
    const Field& field = kFields.at(column_);
    std::size_t width = field.name.size() + kFilterButton;
    for (const Row& row : rows) width = std::max(width, field.text(row).size());
    check(worksheet_set_column(sheet_, column_, column_,
                               static_cast<double>(std::min(width, kWidest) + 2), nullptr));
    check(worksheet_write_string(sheet_, 0, column_, std::string(field.name).c_str(), header_));
  }

  void add_cell(const std::string& text) {
    check(worksheet_write_string(sheet_, row_, column_, cell_text(text).c_str(), nullptr));
  }
  void add_cell(double number) {
    check(worksheet_write_number(sheet_, row_, column_, number, nullptr));
  }
  void add_cell(std::int64_t number) {
    check(worksheet_write_number(sheet_, row_, column_, static_cast<double>(number), whole_));
  }

  std::unique_ptr<lxw_workbook, decltype(&lxw_workbook_free)> book_{nullptr, lxw_workbook_free};
  lxw_format* header_ = nullptr;
  lxw_format* whole_ = nullptr;
  // The next cell.
  lxw_worksheet* sheet_ = nullptr;
  lxw_row_t row_ = 0;
  lxw_col_t column_ = 0;
};

}  // namespace

bool can_write_workbooks() { return true; }

std::string workbook_of(std::span<const Row> rows) {
  // Before version 1.1.5, the library writes only to a file that has a name.
  const FileDescriptor memory(check_posix(memfd_create("workbook", MFD_CLOEXEC), "a workbook"));
  const std::string path = "/proc/self/fd/" + std::to_string(memory.get());
  Workbook workbook(path);
  for (int sheet = 1; sheet == 1 || !rows.empty(); ++sheet) {
    const std::size_t count = std::min(rows.size(), kRowsPerSheet);
    workbook.add_sheet(sheet == 1 ? "rows" : "rows " + std::to_string(sheet), rows.first(count));
    rows = rows.subspan(count);
  }
  workbook.close();
  return text_in(path);
}

}  // namespace gemmflops

#else

namespace gemmflops {

bool can_write_workbooks() { return false; }

std::string workbook_of(std::span<const Row> /*rows*/) {
  throw std::logic_error("this build has no libxlsxwriter");
}

}  // namespace gemmflops

#endif
