#include "plugin/defines.hpp"

#include <algorithm>
#include <cctype>

#include "core/values.hpp"
#include "util/groups.hpp"

namespace gemmflops {
namespace {

/// Each is compiled, and loaded beside the others.
constexpr std::size_t kMostCombinations = 1000;

void require_few(std::size_t combinations) {
  if (combinations > kMostCombinations)
    throw BadInput(fmt::format("that makes more than {} combinations", kMostCombinations));
}

bool is_identifier(std::string_view name) {
  const auto belongs = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !name.empty() && !all_digits(name.substr(0, 1)) && std::ranges::all_of(name, belongs);
}

std::vector<std::string> values_of(std::string_view item) {
  if (item.empty()) throw BadInput("a value is empty");
  // A backslash would join two lines of the macros' header, and a bracket would end a row's name.
  if (!is_utf8(item) || one_line(item) != item || item.find_first_of("\\[]") != item.npos)
    throw BadInput("a value is one line of UTF-8, without a backslash or square brackets");
  if (item.find(':') == item.npos || !all_digits(item.substr(0, 1))) return {std::string(item)};
  std::vector<std::string> values;
  for (const Index size : parse_sizes(item)) values.push_back(std::to_string(size));
  return values;
}

struct List {
  std::string name;
  std::vector<std::string> values;
};

void add_list(std::string_view text, Groups<List>& lists) {
  const std::size_t equals = text.find('=');
  const std::string name(trim(text.substr(0, equals)));
  if (equals == text.npos || !is_identifier(name))
    throw BadInput("write a name and its values, such as TILE=32,64,128");
  List& list = lists[name];
  list.name = name;
  for (const std::string_view item : split(text.substr(equals + 1), ',')) {
    if (const std::size_t sign = item.find('=');
        sign != item.npos && is_identifier(item.substr(0, sign)))
      throw BadInput("give each name a --define of its own");
    for (const std::string& value : values_of(item)) {
      add_once(list.values, value);
      require_few(list.values.size());
    }
  }
}

}  // namespace

std::vector<Combination> combinations_of(const std::vector<std::string>& flags) {
  Groups<List> lists;
  for (const std::string& flag : flags)
    parse_flag("define", flag, [&](std::string_view text) { add_list(text, lists); });
  std::vector<Combination> crossed(1);
  for (const List& list : lists.values()) {
    blaming("--define " + list.name, [&] { require_few(crossed.size() * list.values.size()); });
    std::vector<Combination> longer;
    for (const Combination& start : crossed) {
      for (const std::string& value : list.values)
        longer.emplace_back(start).push_back({list.name, value});
    }
    crossed = std::move(longer);
  }
  return crossed;
}

std::string suffix_of(const Combination& combination) {
  std::string suffix;
  for (const auto& [name, value] : combination)
    suffix += fmt::format("{}{}={}", suffix.empty() ? '[' : ',', name, value);
  return suffix.empty() ? suffix : suffix + ']';
}

}  // namespace gemmflops
