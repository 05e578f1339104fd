#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "results/formats.hpp"
#include "results/locked_file.hpp"
#include "results/saved_rows.hpp"

namespace gemmflops {

/// What becomes of the rows that are in a file already. With neither, they are replaced.
struct Earlier {
  bool append = false;
  bool resume = false;
};

/// One `--output` file. Rows go to this run's own journal as they finish, and FILE appears whole,
/// by rename, at the end. Runs that append may share FILE: each measures when it likes, and then
/// takes its turn, by the lock on FILE.lock, to read FILE again and add to it. Failures to write
/// throw std::system_error.
class ResultFile {
 public:
  /// Finds out now whether the file can be written. Throws BadInput for an unknown extension, or
  /// for a file that can't be added to without loss.
  ResultFile(const std::string& name, Earlier earlier);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Of what it found, such as the rows of a killed run.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Rows that an earlier run finished, and that a file which is resumed may lack.
  void take_over(std::span<const Row> rows);

  void add(std::span<const Row> rows);

  /// `rows` are all that this run made. One that is not `complete` keeps the file that it replaces.
  void commit(std::span<const Row> rows, const Remarks& remarks, bool complete);

 private:
  [[nodiscard]] bool replaces() const { return !earlier_.append && !earlier_.resume; }
  [[nodiscard]] FileReading read_earlier() const;
  void open_journal();
  void set_aside(const std::filesystem::path& journal);
  [[nodiscard]] std::string new_text(std::span<const Row> rows, const Remarks& remarks) const;
  void keep_previous();
  [[nodiscard]] std::filesystem::path sibling(const char* suffix) const;

  std::string name_;
  std::filesystem::path path_;
  std::string cannot_write_;
  Earlier earlier_;
  Format format_;
  std::vector<Row> taken_over_;
  std::unique_ptr<LockedFile> journal_;
  std::unique_ptr<LockedFile> replacing_;
  off_t journal_bytes_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace gemmflops
