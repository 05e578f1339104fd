// What earlier runs have left of an output: the file, and the journals beside it.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "results/reading.hpp"

namespace gemmflops {

/// There while a run is replacing FILE, whose rows are then not that run's to resume.
inline constexpr const char* kReplacing = ".replacing";

/// Where a name leads through its symbolic links, whether or not a file is there yet.
std::filesystem::path target_of(const std::filesystem::path& name);

/// A run's rows so far: FILE.partial.jsonl, and FILE.2.partial.jsonl and so on for runs at once.
std::filesystem::path journal_of(const std::filesystem::path& file, int number);
std::vector<std::filesystem::path> journals_of(const std::filesystem::path& file);

std::string text_in(const std::filesystem::path& path);
/// A kill can leave half a line at the end.
std::string whole_lines_in(const std::filesystem::path& path);

// These change no file, and throw BadInput rather than lose anything that a file holds.

/// The rows of an output that --append is to add to.
FileReading rows_to_append_to(const std::string& name);

/// What an output and its journals hold together: those of killed runs, and if asked of running
/// ones.
FileReading saved_rows(const std::string& name, bool of_running_too);

/// Adds those of `more` that `rows` doesn't have, field for field.
void add_missing_rows(std::vector<Row>& rows, std::span<const Row> more);

}  // namespace gemmflops
