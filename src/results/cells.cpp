#include "results/cells.hpp"

#include <fmt/format.h>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

bool parse_into(Text& value, std::string_view text) {
  value = text;
  return true;
}

bool parse_into(Real& value, std::string_view text) {
  value = to_number<double>(trim(text));
  return value.has_value();
}

// pandas writes a column with nulls in it as 4096.0.
bool parse_into(Integer& value, std::string_view text) {
  text = trim(text);
  value = to_number<std::int64_t>(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
  return value.has_value();
}

}  // namespace

std::string cell_text(const Row& row, const Field& field) {
  return std::visit(
      [&](auto member) {
        const auto& value = row.*member;
        return value ? fmt::format("{}", *value) : std::string();
      },
      field.member);
}

const Field* field_named(std::string_view name) {
  return find_field(replace_all(lower_case(trim(name)), " ", "_"));
}

void set_cell(Row& row, const Field& field, std::string_view text) {
  if (text.empty()) return;
  if (!std::visit([&](auto member) { return parse_into(row.*member, text); }, field.member)) {
    const bool whole = std::holds_alternative<Integer Row::*>(field.member);
    throw BadInput(fmt::format("{} is '{:.40}', which is not a plain {}", field.name, text,
                               whole ? "whole number" : "number"));
  }
}

void require_readable(const Row& row) {
  if (!row.schema || !row.status) {
    throw BadInput("it has no status or no schema, so it is not a whole result row");
  }
  if (*row.schema > kSchema) {
    throw BadInput(fmt::format("its schema is {}, and this version reads up to {}; upgrade",
                               *row.schema, kSchema));
  }
}

}  // namespace gemmflops
