#include "report/row_columns.hpp"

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
  return fmt::format("C({0}×{1}) = {3}A({0}×{2})·B({2}×{1}){4}", m, n, k,
                     alpha == "1" ? "" : alpha + "·", beta == "0" ? "" : " + " + beta + "·C0");
}

}  // namespace

bool shape_varies(Rows rows) {
  return varies(rows, &Row::m) || varies(rows, &Row::n) || varies(rows, &Row::k);
}

std::string add_case_columns(Rows rows, Table& table) {
  std::string constants = describe_product(rows);
  const auto add = [&](auto member, const char* title, const char* phrase) {
    if (varies(rows, member)) {
      table.case_columns.push_back(
          column(rows, title, kLeft, [&](const Row& row) { return shown(row.*member); }));
    } else if (phrase != nullptr && rows[0].*member) {
      constants += fmt::format(fmt::runtime(phrase), shown(rows[0].*member));
    }
  };
  add(&Row::host, "host", nullptr);
  add(&Row::device, "device", nullptr);
  add(&Row::dtype, "dtype", ", {}");
  add(&Row::layout, "layout", ", layout {}");
  if (shape_varies(rows)) {
    table.case_columns.push_back(column(rows, "m×n×k", kLeft, shape_in_words));
  }
  add(&Row::batch, "batch", rows[0].batch == 1 ? nullptr : ", batch {}");
  add(&Row::alpha, "alpha", nullptr);
  add(&Row::beta, "beta", nullptr);
  add(&Row::fill, "fill", ", {} data");
  add(&Row::seed, "seed", nullptr);
  add(&Row::cache, "cache", ", {} cache");
  add(&Row::sustain_s, "sustained (s)", ", sustained for {} s");
  add(&Row::label, "label", ", label {}");
  return constants;
}

}  // namespace gemmflops
