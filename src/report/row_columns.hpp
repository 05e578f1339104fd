// The parts that all tables of rows have in common.
#pragma once

#include <algorithm>
#include <span>

#include "core/axes.hpp"
#include "core/row.hpp"
#include "report/table.hpp"

namespace gemmflops {

using Rows = std::span<const Row>;

template <class Member>
bool varies(Rows rows, Member member) {
  return std::ranges::any_of(rows, [&](const Row& row) { return row.*member != rows[0].*member; });
}

bool varies(Rows rows, const Field& field);
/// Whether it tells the rows apart. One that applies only to some cases doesn't by its defaults.
bool varies(Rows rows, const Axis& axis);
bool shape_varies(Rows rows);

/// Where the rows hold several builds of a plugin, its names tell them apart: "mine [-DT=8
/// 3fa2c1]".
Column kernel_column(Rows rows);

/// Each asked field becomes a case column if it varies, and a part of the returned line if not.
/// `rows` is not empty.
std::string add_case_columns(Rows rows, Table& table);

}  // namespace gemmflops
