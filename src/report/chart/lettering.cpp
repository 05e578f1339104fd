#include "report/chart/lettering.hpp"

#include "util/text.hpp"

namespace gemmflops {
namespace {

/// At most that of the character which starts with this byte, in DejaVu Sans; 0 within one.
double width_at(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  const auto is_among = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (byte >= 0xf0) return 18;  // Emoji.
  if (byte >= 0xc0) return 13;
  if (byte >= 0x80) return 0;
  if (is_among(" ijl.,'")) return 3.9;
  if (is_among("frt:;()[]-/I")) return 5;
  if (is_among("mwMW%@")) return 12;
  return is_among("#&+<=>^~") || (letter >= 'A' && letter <= 'Z') ? 10.1 : 7.7;
}

/// The bytes of the whole characters that fit.
std::size_t fitting_start(std::string_view words, double room) {
  std::size_t end = 0;
  for (; end < words.size(); ++end) {
    room -= width_at(words[end]);
    if (room < 0) break;
  }
  return end;
}

}  // namespace

double text_width(std::string_view words) {
  double width = 0;
  for (const char letter : words) width += width_at(letter);
  return width;
}

std::string shortened(std::string_view words, double room) {
  constexpr std::string_view kEllipsis = "…";
  const double width = text_width(words);
  if (width <= room) return std::string(words);
  const double half = (room - text_width(kEllipsis)) / 2;
  std::size_t tail = fitting_start(words, width - half) + 1;
  while (tail < words.size() && width_at(words[tail]) == 0) ++tail;
  return std::string(words.substr(0, fitting_start(words, half)))
      .append(kEllipsis)
      .append(tail < words.size() ? words.substr(tail) : "");
}

std::vector<std::string> broken_into_lines(std::string_view words, double room) {
  std::vector<std::string> lines;
  for (std::size_t end = 0; (end = fitting_start(words, room)) < words.size();) {
    const std::size_t space = words.rfind(' ', end);
    if (space != std::string_view::npos && space > 0) end = space;
    lines.emplace_back(words.substr(0, end));
    words = trim(words.substr(end));
  }
  lines.emplace_back(words);
  return lines;
}

}  // namespace gemmflops
