#pragma once

#include <string>
#include <vector>

#include "report/row_columns.hpp"

namespace gemmflops {

/// What a person wants of some rows: their speeds, headed by the device, the problem and the sum
/// behind the peak; then what else they have, such as power or a program's ranking.
std::vector<Table> result_tables(Rows rows, const std::vector<std::string>& remarks);

/// The same in their three parts, for a page that starts with the second.
struct TablesApart {
  std::vector<Table> of_rows;
  /// The rankings and the advice.
  std::vector<Table> of_program;
  std::vector<Table> closing;
};
TablesApart tables_apart(Rows rows, const std::vector<std::string>& remarks);

/// For each scenario of the rows that have `calls`, its products by their share of the time. Then
/// those that do the same work, side by side.
std::vector<Table> time_rankings(Rows rows);

/// For each scenario with the rows of `--advise`: the changes of size, by the time that they save.
std::vector<Table> advice_tables(Rows rows);

/// For each kernel that has a speedup in many rows: their mean, share of losses and worst.
std::optional<Table> speedup_summary(Rows rows);

/// "my_kernel" for "my_kernel[TILE=64]". Empty for a row that is no combination of `--define`.
Text swept_plugin(const Row& row);

/// For each case of a plugin that ran with several combinations of `--define`: the fastest.
std::vector<std::string> best_combinations(Rows rows);

/// Up to two sentences on what keeps a row from the peak, from its own fields alone.
std::vector<std::string> explain_gap(const Row& row);

/// For a plugin on a GPU: how its launch fills the card, its likeliest limit where the figures show
/// one, and the command that profiles it.
std::vector<std::string> explain_launch(const Row& row);

}  // namespace gemmflops
