#include "report/row_columns.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gemmflops {
namespace {

std::string describe_product(Rows rows) {
  const Row& row = rows[0];
  const bool letters = shape_varies(rows);
  const std::string m = letters ? "m" : shown(row.m);
  const std::string n = letters ? "n" : shown(row.n);
  const std::string k = letters ? "k" : shown(row.k);
  const auto factor = [&](Real Row::* member, const char* name) {
    return varies(rows, member) ? name : shown(row.*member);
  };
  const std::string alpha = factor(&Row::alpha, "alpha");
  const std::string beta = factor(&Row::beta, "beta");
  std::string sum =
      fmt::format("{3}A({0}×{2})·B({2}×{1}){4}", m, n, k, alpha == "1" ? "" : alpha + "·",
                  beta == "0" ? "" : " + " + beta + "·C0");
  const std::string epilogue = varies(rows, &Row::epilogue) ? "" : row.epilogue.value_or("");
  if (epilogue.starts_with("bias")) sum += " + bias";
  for (const char* activation : {"relu", "gelu"}) {
    if (epilogue.ends_with(activation)) sum = fmt::format("{}({})", activation, sum);
  }
  return fmt::format("C({}×{}) = {}", m, n, sum);
}

}  // namespace

bool varies(Rows rows, const Field& field) {
  return std::visit([&](auto member) { return varies(rows, member); }, field.member);
}

bool varies(Rows rows, const Axis& axis) {
  const auto is_usual = [&](const Row& row) { return axis.has_default_in(row); };
  return varies(rows, *axis.field) &&
         (axis.applies == nullptr || !std::ranges::all_of(rows, is_usual));
}

bool shape_varies(Rows rows) {
  return varies(rows, &Row::m) || varies(rows, &Row::n) || varies(rows, &Row::k);
}

Column kernel_column(Rows rows) {
  std::map<Text, std::set<Text>> builds;
  for (const Row& row : rows) builds[row.kernel].insert(row.plugin_digest);
  return column(rows, "kernel", kLeft, [&](const Row& row) {
    if (!row.plugin_digest || builds[row.kernel].size() == 1) return shown(row.kernel);
    const std::string& digest = *row.plugin_digest;
    return fmt::format("{} [{}{:.6}]", shown(row.kernel),
                       row.plugin_flags ? shown(row.plugin_flags, "{:.24} ") : "",
                       digest.substr(digest.find('-') + 1));
  });
}

std::string add_case_columns(Rows rows, Table& table) {
  std::string constants = describe_product(rows);
  const auto add_column = [&](const Field& field, const std::string& title) {
    if (!varies(rows, field)) return false;
    table.case_columns.push_back(column(rows, title, kLeft, [&](const Row& row) {
      return field.text(row).empty() ? "-" : field.text(row);
    }));
    return true;
  };
  const auto add_axes = [&](Axis::Role role) {
    for (const Axis& axis : axes()) {
      if (axis.role != role) continue;
      if (varies(rows, axis)) {
        add_column(*axis.field, axis.flag());
      } else if (axis.heading != nullptr) {
        constants += axis.in_words(rows[0], axis.heading);
      } else if (!axis.has_default_in(rows[0])) {
        constants += axis.in_words(rows[0], Axis::kNamed);
      }
    }
  };
  for (const char* place : {"host", "device"}) add_column(*find_field(place), place);
  add_axes(Axis::kKind);
  if (shape_varies(rows))
    table.case_columns.push_back(column(rows, "m×n×k", kLeft, shape_in_words));
  add_axes(Axis::kDetail);
  if (!add_column(*find_field("sustain_s"), "sustained (s)") && rows[0].sustain_s)
    constants += shown(rows[0].sustain_s, ", sustained for {} s");
  add_axes(Axis::kLabel);
  return constants;
}

}  // namespace gemmflops
