// The files that a compiled plugin is made from. Both lists may have words that name no file.
#pragma once

#include <string>
#include <vector>

namespace gemmflops {

/// The words of the Make rules that `-M` prints.
std::vector<std::string> names_in_rules(const std::string& printed);

/// What flags may give the linker, of which `-M` says nothing: objects, archives and @files.
std::vector<std::string> linked_files(const std::vector<std::string>& flags);

}  // namespace gemmflops
