#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmflops {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// False for empty text.
bool all_digits(std::string_view text);

/// The pieces between separators, trimmed. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole text as a finite number, whatever the locale; empty if it is anything else.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// Control characters become spaces, so that users' text can't break a line or drive a terminal.
std::string one_line(std::string_view text);

void add_once(std::vector<std::string>& texts, const std::string& text);

bool is_utf8(std::string_view text);

/// What is said of a file, or a part of one, that is not. We guess at no other encoding.
inline constexpr const char* kNotUtf8 =
    "it is not UTF-8 text; from a spreadsheet, save it as CSV UTF-8";
inline constexpr const char* kSaveAsUtf8 = "it is not UTF-8 text; save the file as UTF-8";

std::string replace_all(const std::string& text, std::string_view old_part,
                        std::string_view new_part);

/// At least four significant digits, and commas between thousands, in every locale. "-" if empty.
std::string figure(std::optional<double> value);

/// To this many significant digits: more than were measured would only lengthen the files.
std::optional<double> rounded(std::optional<double> value, int digits);

/// "1 case", "2 cases"
std::string counted(std::size_t count, std::string_view noun);

/// "1.5 GiB"
std::string bytes_in_words(double bytes);

/// "12 ms", "3.4 s", "2.1 h"
std::string seconds_in_words(double seconds);

}  // namespace gemmflops
