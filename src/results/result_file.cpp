#include "results/result_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <unordered_set>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

// A row without a time stands for work that was not done, and gives way once that is tried again.
// A kernel's fault stays.
void drop_superseded(std::vector<Row>& earlier, std::span<const Row> rows) {
  const auto key = [](const Row& row, const Text& kernel) {
    return fmt::format("{}{}\n{}\n{}", case_key_of(row), kernel.value_or(""), row.host.value_or(""),
                       row.device.value_or(""));
  };
  std::unordered_set<std::string> retried;
  for (const Row& row : rows) retried.insert({key(row, row.kernel), key(row, std::nullopt)});
  std::erase_if(earlier, [&](const Row& row) {
    return !row.time_ms && !(row.kernel && row.is_fault()) &&
           retried.contains(key(row, row.kernel));
  });
}

}  // namespace

ResultFile::ResultFile(const std::string& name, Earlier earlier)
    : name_(name),
      path_(target_of(name)),
      cannot_write_("can't write " + name),
      earlier_(earlier),
      format_(format_of_output(name)) {
  const bool is_one_piece =
      format_ == Format::kHtml || format_ == Format::kSvg || format_ == Format::kXlsx;
  if (earlier.append && is_one_piece) {
    throw BadInput(fmt::format(
        "--append: {} can't be added to; append to a .json, and convert it with gemmflops report",
        name));
  }
  // A table's earlier rows can't be read back, so they are kept as text.
  if (earlier.append && !holds_whole_rows(format_)) earlier_.resume = false;
  try {
    fs::create_directories(path_.parent_path());
    if (fs::exists(path_)) {
      if (!fs::is_regular_file(path_))
        throw std::runtime_error(cannot_write_ + ": not a plain file");
      check_posix(access(path_.c_str(), replaces() ? W_OK : R_OK | W_OK), cannot_write_);
    }
  } catch (const fs::filesystem_error& error) {
    throw std::system_error(error.code(), cannot_write_);
  }
  if (const Text contradiction = read_earlier().contradiction)
    warnings_.push_back(name + ": " + *contradiction);
  open_journal();
}

FileReading ResultFile::read_earlier() const {
  if (earlier_.resume) return saved_rows(name_, false);
  return earlier_.append ? rows_to_append_to(name_) : FileReading{};
}

void ResultFile::open_journal() {
  const LockedFile turn(sibling(".lock"), cannot_write_);
  if (earlier_.append && !turn.is_locked())
    warnings_.push_back(
        name_ + ": its file system has no locks, so runs that append to it at once can lose rows");
  const std::vector<fs::path> journals = journals_of(path_);
  if (earlier_.append ? LockedFile::is_held(sibling(kReplacing))
                      : std::ranges::any_of(journals, LockedFile::is_held))
    throw std::runtime_error(cannot_write_ + ": it is named twice, or another run is writing it");
  for (const fs::path& journal : journals) {
    if (!earlier_.resume && !LockedFile::is_held(journal)) set_aside(journal);
  }

  // A run that has the file to itself goes on in a killed run's journal.
  int number = 1;
  while (earlier_.append && fs::exists(journal_of(path_, number))) ++number;
  journal_ = std::make_unique<LockedFile>(journal_of(path_, number), cannot_write_);
  const std::string lines = whole_lines_in(journal_->path());
  journal_->keep(!lines.empty());
  journal_bytes_ = std::ssize(lines);
  check_posix(ftruncate(journal_->descriptor(), journal_bytes_), cannot_write_);
  taken_over_ = read_results(lines).rows;
  if (replaces()) replacing_ = std::make_unique<LockedFile>(sibling(kReplacing), cannot_write_);
}

void ResultFile::set_aside(const fs::path& journal) {
  if (const std::string lines = whole_lines_in(journal); !lines.empty()) {
    const fs::path kept = sibling(".killed.jsonl");
    if (!(std::ofstream(kept, std::ios::binary | std::ios::app) << lines << std::flush))
      throw std::runtime_error("can't write " + kept.string());
    add_once(warnings_, "the rows of a run that was killed are now in " + kept.string());
  }
  unlink(journal.c_str());
}

void ResultFile::take_over(std::span<const Row> rows) {
  if (earlier_.resume) add_missing_rows(taken_over_, rows);
}

void ResultFile::add(std::span<const Row> rows) {
  const std::string lines = RowWriter(Format::kJsonLines).add(rows);
  try {
    write_all(journal_->descriptor(), lines, cannot_write_);
  } catch (const std::system_error&) {
    // A full disk must not leave half a row behind the whole ones.
    check_posix(ftruncate(journal_->descriptor(), journal_bytes_), cannot_write_);
    throw;
  }
  journal_bytes_ += std::ssize(lines);
  journal_->keep(true);
  if (replacing_) replacing_->keep(true);
}

std::string ResultFile::new_text(std::span<const Row> rows, const Remarks& remarks) const {
  std::string text = earlier_.append && !holds_whole_rows(format_) ? text_in(path_) : "";
  if (!text.empty()) text += '\n';
  std::vector<Row> earlier = read_earlier().rows;
  if (earlier_.resume) {
    add_missing_rows(earlier, taken_over_);
    drop_superseded(earlier, rows);
  }
  RowWriter writer(format_, remarks);
  text += writer.add(earlier);
  text += writer.add(rows);
  return text + writer.finish();
}

void ResultFile::commit(std::span<const Row> rows, const Remarks& remarks, bool complete) {
  const std::string failure = journal_bytes_ == 0
                                  ? cannot_write_
                                  : fmt::format("{} (its rows are in {})", cannot_write_,
                                                journal_->path().filename().string());
  const LockedFile turn(sibling(".lock"), failure);
  // Listed before they are read: a run that is killed after that keeps its journal.
  std::vector<fs::path> resumed = earlier_.resume ? journals_of(path_) : std::vector<fs::path>{};
  std::erase_if(resumed, LockedFile::is_held);
  LockedFile written(sibling(".tmp"), failure);
  check_posix(ftruncate(written.descriptor(), 0), failure);
  write_all(written.descriptor(), blaming(failure, [&] { return new_text(rows, remarks); }),
            failure);
  check_posix(fsync(written.descriptor()), failure);
  if (fs::exists(path_)) {
    std::error_code not_everywhere;
    fs::permissions(written.path(), fs::status(path_).permissions(), not_everywhere);
    const bool poorer = !complete || std::ranges::none_of(rows, &Row::ok);
    if (replaces() ? poorer : earlier_.resume && fs::exists(sibling(kReplacing))) keep_previous();
  }
  written.rename_to(path_, failure);
  for (const fs::path& journal : resumed) unlink(journal.c_str());
  unlink(sibling(kReplacing).c_str());
  replacing_.reset();
  journal_->keep(false);
  journal_.reset();
}

// A second failed run must not push the last good rows out of FILE.prev.
void ResultFile::keep_previous() {
  const fs::path previous = sibling(".prev");
  if (fs::exists(previous) && holds_whole_rows(format_)) {
    try {
      if (std::ranges::none_of(read_result_file(path_).whole(), &Row::ok)) return;
    } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): not ours to judge, so it is kept.
    }
  }
  fs::rename(path_, previous);
}

fs::path ResultFile::sibling(const char* suffix) const { return path_.string() + suffix; }

}  // namespace gemmflops
