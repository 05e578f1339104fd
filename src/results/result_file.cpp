#include "results/result_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <unordered_set>

#include "results/reading.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartial = ".partial.jsonl";
/// There while a run is replacing FILE, whose rows are then not that run's to resume.
constexpr const char* kReplacing = ".replacing";
constexpr mode_t kFileMode = 0666;

std::string text_in(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// A kill can leave half a line at the end.
std::string whole_lines_in(const fs::path& path) {
  std::string text = text_in(path);
  return text.erase(text.rfind('\n') + 1);
}

std::vector<Row> rows_in(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? read_result_file(path).whole() : std::vector<Row>{};
}

}  // namespace

std::vector<Row> saved_rows(const std::string& name) {
  std::error_code ignored;
  std::string reading = name;
  try {
    const std::string path = fs::weakly_canonical(name, ignored);
    std::vector<Row> rows;
    if (holds_whole_rows(format_of_output(name)) && !fs::exists(path + kReplacing, ignored))
      rows = rows_in(name);
    reading = path + kPartial;
    add_missing_rows(rows, read_results(whole_lines_in(reading)).whole());
    return rows;
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("--resume: {}: {}. It is unchanged; mend it or write to a new file",
                               reading, error.what()));
  }
}

void add_missing_rows(std::vector<Row>& rows, std::span<const Row> more) {
  if (more.empty()) return;
  std::unordered_multiset<std::string> present;
  for (const Row& row : rows) present.insert(json_line(row));
  for (const Row& row : more) {
    if (present.empty() || present.extract(json_line(row)).empty()) rows.push_back(row);
  }
}

ResultFile::ResultFile(const std::string& name, Earlier earlier)
    : cannot_write_("can't write " + name), earlier_(earlier), format_(format_of_output(name)) {
  if (earlier == Earlier::kAppend && (format_ == Format::kHtml || format_ == Format::kSvg)) {
    throw BadInput(fmt::format(
        "--append: {} can't be added to; append to a .json, and chart it with gemmflops report",
        name));
  }
  try {
    // Through a symbolic link, the rename must replace its target.
    path_ = fs::weakly_canonical(fs::absolute(name));
    fs::create_directories(path_.parent_path());
  } catch (const fs::filesystem_error& error) {
    throw std::system_error(error.code(), cannot_write_);
  }
  if (fs::exists(path_)) {
    if (!fs::is_regular_file(path_)) throw std::runtime_error(cannot_write_ + ": not a plain file");
    check_posix(access(path_.c_str(), earlier == Earlier::kReplace ? W_OK : R_OK | W_OK),
                cannot_write_);
  }
  open_partial();
  try {
    read_earlier(name);
  } catch (const BadInput&) {
    if (partial_bytes_ == 0) unlink(sibling(kPartial).c_str());
    throw;
  }
  if (earlier == Earlier::kReplace && fs::exists(path_)) {
    const std::ofstream marker(sibling(kReplacing));
  }
}

ResultFile::~ResultFile() {
  if (partial_bytes_ > 0) return;
  unlink(sibling(kPartial).c_str());
  if (earlier_ == Earlier::kReplace) unlink(sibling(kReplacing).c_str());
}

void ResultFile::read_earlier(const std::string& name) {
  if (earlier_ == Earlier::kResume) earlier_rows_ = saved_rows(name);
  if (earlier_ != Earlier::kAppend) return;
  if (!holds_whole_rows(format_)) {
    earlier_text_ = text_in(path_);
    if (!earlier_text_.empty()) earlier_text_ += '\n';
    return;
  }
  try {
    earlier_rows_ = rows_in(path_);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("--append: {}: {}. It is unchanged; mend it or write to a new file",
                               name, error.what()));
  }
}

void ResultFile::take_over(std::span<const Row> rows) { add_missing_rows(earlier_rows_, rows); }

void ResultFile::open_partial() {
  const fs::path partial = sibling(kPartial);
  partial_ = FileDescriptor(check_posix(
      open(partial.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kFileMode), cannot_write_));
  // Some cluster file systems have no locks; only a lock that is held is a reason to stop.
  if (flock(partial_.get(), LOCK_EX | LOCK_NB) == -1 && errno == EWOULDBLOCK) {
    throw std::runtime_error(cannot_write_ + ": it is named twice, or another run is writing it");
  }
  if (fs::file_size(partial) == 0) return;
  const std::string lines = whole_lines_in(partial);
  if (earlier_ == Earlier::kResume) {
    partial_bytes_ = std::ssize(lines);
    check_posix(ftruncate(partial_.get(), partial_bytes_), cannot_write_);
    return;
  }
  const fs::path kept = sibling(".killed.jsonl");
  if (!(std::ofstream(kept, std::ios::binary | std::ios::app) << lines << std::flush)) {
    throw std::runtime_error("can't write " + kept.string());
  }
  check_posix(ftruncate(partial_.get(), 0), cannot_write_);
  notice_ = "the rows of a run that was killed are now in " + kept.string();
}

void ResultFile::add(std::span<const Row> rows) {
  const std::string lines = RowWriter(Format::kJsonLines).add(rows);
  try {
    write_all(partial_.get(), lines, cannot_write_);
  } catch (const std::system_error&) {
    // A full disk must not leave half a row behind the whole ones.
    check_posix(ftruncate(partial_.get(), partial_bytes_), cannot_write_);
    throw;
  }
  partial_bytes_ += std::ssize(lines);
}

// A row without a time stands for work that was not done, and gives way once that is tried again.
// A kernel's fault stays.
void ResultFile::drop_superseded(std::span<const Row> rows) {
  const auto key = [](const Row& row, const Text& kernel) {
    return fmt::format("{}{}\n{}\n{}", case_key_of(row), kernel.value_or(""), row.host.value_or(""),
                       row.device.value_or(""));
  };
  std::unordered_set<std::string> retried;
  for (const Row& row : rows) retried.insert({key(row, row.kernel), key(row, std::nullopt)});
  std::erase_if(earlier_rows_, [&](const Row& row) {
    return !row.time_ms && !(row.kernel && row.is_fault()) &&
           retried.contains(key(row, row.kernel));
  });
}

void ResultFile::commit(std::span<const Row> rows, const Remarks& remarks, bool complete) {
  if (earlier_ == Earlier::kResume) drop_superseded(rows);
  RowWriter writer(format_, remarks);
  std::string text = earlier_text_ + writer.add(earlier_rows_);
  text += writer.add(rows);
  text += writer.finish();

  const fs::path temporary = sibling(".tmp");
  const std::string failure = partial_bytes_ == 0
                                  ? cannot_write_
                                  : fmt::format("{} (its rows are in {})", cannot_write_,
                                                sibling(kPartial).filename().string());
  try {
    const FileDescriptor file(check_posix(
        open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode), failure));
    write_all(file.get(), text, failure);
    check_posix(fsync(file.get()), failure);
    if (fs::exists(path_)) {
      std::error_code not_everywhere;
      fs::permissions(temporary, fs::status(path_).permissions(), not_everywhere);
      const bool poorer = !complete || std::ranges::none_of(rows, &Row::ok);
      if (earlier_ == Earlier::kReplace
              ? poorer
              : earlier_ == Earlier::kResume && fs::exists(sibling(kReplacing))) {
        keep_previous();
      }
    }
    check_posix(rename(temporary.c_str(), path_.c_str()), failure);
  } catch (const std::system_error&) {
    unlink(temporary.c_str());
    throw;
  }
  unlink(sibling(kReplacing).c_str());
  partial_bytes_ = 0;
}

// A second failed run must not push the last good rows out of FILE.prev.
void ResultFile::keep_previous() {
  const fs::path previous = sibling(".prev");
  if (fs::exists(previous) && holds_whole_rows(format_)) {
    try {
      if (std::ranges::none_of(rows_in(path_), &Row::ok)) return;
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): not ours to judge, so it is kept.
    }
  }
  fs::rename(path_, previous);
}

fs::path ResultFile::sibling(const char* suffix) const { return path_.string() + suffix; }

}  // namespace gemmflops
