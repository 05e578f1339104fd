#include "results/saved_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <unordered_set>

#include "results/formats.hpp"
#include "results/locked_file.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournal = ".partial.jsonl";

fs::path follow_links(const fs::path& path, int& links_left) {
  if (!path.has_relative_path()) return path;
  const fs::path folder = follow_links(path.parent_path(), links_left);
  const fs::path entry = folder / path.filename();
  std::error_code no_link;
  const fs::path target = fs::read_symlink(entry, no_link);
  // Whatever then uses a path that is still a link reports the loop.
  return no_link || links_left-- <= 0 ? entry.lexically_normal()
                                      : follow_links(folder / target, links_left);
}

FileReading read_whole(const char* flag, const std::string& name, const auto& read) {
  try {
    std::error_code ignored;
    FileReading reading = fs::is_regular_file(name, ignored) ? read(name) : FileReading{};
    reading.require_whole();
    return reading;
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}: {}. It is unchanged; mend it or write to a new file", flag,
                               name, error.what()));
  }
}

}  // namespace

fs::path target_of(const fs::path& name) {
  int links_left = 40;  // As in Linux.
  return follow_links(fs::absolute(name), links_left);
}

fs::path journal_of(const fs::path& file, int number) {
  return fmt::format("{}{}{}", file.string(), number == 1 ? "" : fmt::format(".{}", number),
                     kJournal);
}

std::vector<fs::path> journals_of(const fs::path& file) {
  const std::size_t start = file.string().size() + 1;
  std::vector<fs::path> journals;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(file.parent_path(), ignored)) {
    const std::string& name = entry.path().native();
    if (name.size() <= start) continue;
    const int number =
        to_number<int>(split(std::string_view(name).substr(start), '.')[0]).value_or(1);
    if (entry.path() == journal_of(file, number)) journals.push_back(entry.path());
  }
  std::ranges::sort(journals);
  return journals;
}

std::string text_in(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string whole_lines_in(const fs::path& path) {
  std::string text = text_in(path);
  return text.erase(text.rfind('\n') + 1);
}

FileReading rows_to_append_to(const std::string& name) {
  return holds_whole_rows(format_of_output(name)) ? read_whole("--append", name, read_result_file)
                                                  : FileReading{};
}

FileReading saved_rows(const std::string& name, bool of_running_too) {
  const fs::path file = target_of(name);
  // The journals come first, as another run may be moving their rows into the file.
  std::vector<FileReading> journals;
  for (const fs::path& journal : journals_of(file)) {
    if (!of_running_too && LockedFile::is_held(journal)) continue;
    journals.push_back(read_whole("--resume", journal, [](const std::string& path) {
      return read_results(whole_lines_in(path));
    }));
  }
  FileReading saved;
  std::error_code ignored;
  if (holds_whole_rows(format_of_output(name)) && !fs::exists(file.string() + kReplacing, ignored))
    saved = read_whole("--resume", name, read_result_file);
  for (const FileReading& journal : journals) add_missing_rows(saved.rows, journal.rows);
  return saved;
}

void add_missing_rows(std::vector<Row>& rows, std::span<const Row> more) {
  if (more.empty()) return;
  std::unordered_multiset<std::string> present;
  for (const Row& row : rows) present.insert(json_line(row));
  for (const Row& row : more) {
    if (present.empty() || present.extract(json_line(row)).empty()) rows.push_back(row);
  }
}

}  // namespace gemmflops
