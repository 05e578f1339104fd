#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "results/formats.hpp"
#include "util/posix.hpp"

namespace gemmflops {

/// What becomes of the rows that are in a file already.
enum class Earlier : std::uint8_t { kReplace, kAppend, kResume };

/// One `--output` file. Rows go to FILE.partial.jsonl as they finish, and FILE appears whole, by
/// rename, at the end. Failures to write throw std::system_error.
class ResultFile {
 public:
  /// Finds out now whether the file can be written. Throws BadInput for an unknown extension, or
  /// for a file that can't be added to without loss.
  ResultFile(const std::string& name, Earlier earlier);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  /// Set if rows of a run that was killed were found, and moved aside.
  [[nodiscard]] const Text& notice() const { return notice_; }

  /// Rows that an earlier run finished, and that this file may lack.
  void take_over(std::span<const Row> rows);

  void add(std::span<const Row> rows);

  /// `rows` are all that this run made. One that is not `complete` keeps the file that it replaces.
  void commit(std::span<const Row> rows, const Remarks& remarks, bool complete);

 private:
  void read_earlier(const std::string& name);
  void open_partial();
  void drop_superseded(std::span<const Row> rows);
  void keep_previous();
  [[nodiscard]] std::filesystem::path sibling(const char* suffix) const;

  std::filesystem::path path_;
  std::string cannot_write_;
  Earlier earlier_;
  Format format_;
  std::vector<Row> earlier_rows_;
  std::string earlier_text_;
  FileDescriptor partial_;
  off_t partial_bytes_ = 0;
  Text notice_;
};

/// What FILE and FILE.partial.jsonl hold together. It changes neither. Throws BadInput.
std::vector<Row> saved_rows(const std::string& name);

/// Adds those of `more` that `rows` doesn't have, field for field.
void add_missing_rows(std::vector<Row>& rows, std::span<const Row> more);

}  // namespace gemmflops
