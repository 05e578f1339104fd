#include "plugin/ingredients.hpp"

#include <algorithm>
#include <filesystem>

#include "util/text.hpp"

namespace gemmflops {

namespace fs = std::filesystem;

std::vector<std::string> names_in_rules(const std::string& printed) {
  const std::string rules = replace_all(replace_all(printed, "\\\n", " "), "$$", "$");
  std::vector<std::string> names(1);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    if (rules[i] == ' ' || rules[i] == '\n') {
      names.emplace_back();
      continue;
    }
    if (rules[i] == '\\' && std::string_view(" \t#:").find(rules[i + 1]) != std::string_view::npos)
      ++i;
    names.back() += rules[i];
  }
  return names;
}

std::vector<std::string> linked_files(const std::vector<std::string>& flags) {
  std::vector<std::string> files;
  std::vector<std::string> folders;
  std::vector<std::string> archives;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const std::string value = flag.size() > 2 || i + 1 == flags.size()
                                  ? flag.substr(std::min<std::size_t>(2, flag.size()))
                                  : flags[i + 1];
    if (flag.starts_with("-L")) folders.push_back(value);
    if (flag.starts_with("-l"))
      archives.push_back(value.starts_with(':') ? value.substr(1) : "lib" + value + ".a");
    for (const std::string_view part : split(flag, ','))
      files.emplace_back(part.substr(part.starts_with('@') ? 1 : 0));
  }
  for (const std::string& folder : folders) {
    for (const std::string& archive : archives) files.push_back(fs::path(folder) / archive);
  }
  return files;
}

}  // namespace gemmflops
