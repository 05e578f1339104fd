#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <utility>

#include "results/reading.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

class TextBuffer : public std::streambuf {
 public:
  explicit TextBuffer(std::string_view text) {
    char* first = const_cast<char*>(text.data());
    setg(first, first, first + text.size());
  }
  [[nodiscard]] std::ptrdiff_t offset() const { return gptr() - eback(); }
  std::size_t line() {
    line_ +=
        static_cast<std::size_t>(std::count(eback() + std::min(counted_, offset()), gptr(), '\n'));
    counted_ = std::max(counted_, offset());
    return line_;
  }

 private:
  std::ptrdiff_t counted_ = 0;
  std::size_t line_ = 1;
};

/// Builds rows straight from the parser's events: a tree of a large file would take gigabytes.
class RowBuilder final : public Json::json_sax_t {
 public:
  RowBuilder(FileReading& reading, TextBuffer& buffer) : reading_(reading), buffer_(buffer) {}

  bool null() override { return take(""); }
  bool boolean(bool value) override { return take(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return take(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return take(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return take(text); }
  bool string(string_t& text) override { return take(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return depth_ == 0 || open(); }
  bool end_array() override {
    if (depth_ > 0) --depth_;
    return true;
  }
  bool end_object() override {
    if (--depth_ > 0) return true;
    complete_row(row_);
    reading_.rows.push_back(std::exchange(row_, {}));
    reading_.lines.push_back(row_line_);
    field_ = nullptr;
    return true;
  }

  bool key(string_t& name) override {
    if (depth_ > 1) return true;
    const bool in_order = field_ != nullptr && field_ != &kFields.back() && field_[1].name == name;
    field_ = in_order ? field_ + 1 : field_named(name);
    if (field_ == nullptr) reading_.note_foreign_field(name);
    return true;
  }

  // The library's message starts with its own position, which is within the one value.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    const std::size_t colon = message.find(": ");
    syntax_error =
        fmt::format("{:.200}", message.substr(colon == std::string_view::npos ? 0 : colon + 2));
    return false;
  }

  [[nodiscard]] bool is_between_rows() const { return depth_ == 0; }

  std::string syntax_error;

 private:
  bool open() {
    if (depth_ == 0) row_line_ = buffer_.line();
    if (depth_++ > 0 && field_ != nullptr) {
      throw BadInput(fmt::format("{} holds a list or an object", field_->name));
    }
    return true;
  }

  bool take(std::string_view text) {
    if (depth_ == 0) throw BadInput("a row is a JSON object, and this is none");
    if (field_ != nullptr) set_cell(row_, *field_, text);
    return true;
  }

  FileReading& reading_;
  TextBuffer& buffer_;
  std::size_t row_line_ = 0;
  Row row_;
  const Field* field_ = nullptr;
  /// 0 between rows, and 1 among a row's fields.
  std::size_t depth_ = 0;
};

}  // namespace

FileReading read_json_rows(std::string_view text) {
  FileReading reading;
  TextBuffer buffer(text);
  std::istream stream(&buffer);
  RowBuilder builder(reading, buffer);
  Text cause;
  bool damaged = false;
  std::ptrdiff_t resumed_at = -1;
  try {
    while ((stream >> std::ws).peek() != std::istream::traits_type::eof()) {
      if (Json::sax_parse(stream, &builder, Json::input_format_t::json, false)) continue;
      cause = fmt::format("line {}: not valid JSON: {}", buffer.line(), builder.syntax_error);
      if (buffer.in_avail() > 0) {
        // In a shell loop, the next run's array follows that of one that was killed.
        damaged =
            !builder.is_between_rows() || buffer.sungetc() != '[' || buffer.offset() == resumed_at;
        resumed_at = buffer.offset();
      }
      if (damaged || buffer.in_avail() <= 0) break;
    }
  } catch (const BadInput& error) {
    throw BadInput(
        fmt::format("line {}: row {}: {}", buffer.line(), reading.rows.size() + 1, error.what()));
  }
  if (damaged) require_utf8_line(text, static_cast<std::size_t>(buffer.offset()));
  if (damaged) throw BadInput(cause.value_or(""));
  reading.cut_off = cause;
  return reading;
}

}  // namespace gemmflops
