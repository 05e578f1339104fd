#include "measure/footprint.hpp"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "util/text.hpp"

namespace gemmflops {
namespace {

constexpr std::int64_t kWarp = 32;

/// Without its namespaces, template arguments and parameters, as profilers match it.
Text function_name(const std::string& symbol) {
  if (symbol.empty()) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  if (!demangled) return symbol;
  std::string name = replace_all(demangled.get(), "(anonymous namespace)", "");
  name.resize(std::min(name.size(), name.find_first_of("<(")));
  return name.substr(name.find_last_of(": ") + 1);
}

std::int64_t volume(const std::array<std::int64_t, 3>& sides) {
  return sides[0] * sides[1] * sides[2];
}

}  // namespace

std::optional<Footprint> footprint_of(const Batch& batch, int launches) {
  const auto* graph = dynamic_cast<const HasGrids*>(&batch);
  const std::vector<Grid> grids = graph == nullptr ? std::vector<Grid>{} : graph->grids();
  if (grids.empty() || std::ssize(grids) % launches != 0) return std::nullopt;
  return Footprint{std::ssize(grids) / launches, std::ranges::max(grids, {}, &Grid::registers)};
}

void add_footprint(Row& row, const Footprint& footprint, Device& device) {
  const Grid& grid = footprint.main;
  row.launches = footprint.kernels;
  row.function = function_name(grid.symbol);
  row.grid = fmt::to_string(fmt::join(grid.blocks, "x"));
  row.block = fmt::to_string(fmt::join(grid.threads, "x"));
  row.blocks = volume(grid.blocks);
  row.registers = grid.registers;
  row.local_bytes = grid.local_bytes;
  row.shared_bytes = grid.shared_bytes;
  row.plain_peak_gflops = rounded(device.peak(Dtype::kFp32).gflops, 7);
  if (grid.blocks_per_sm < 1 || grid.most_threads_per_sm < 1) return;
  row.blocks_per_sm = grid.blocks_per_sm;
  row.occupancy_pct =
      rounded(100 * real(grid.blocks_per_sm * round_up(volume(grid.threads), kWarp)) /
                  grid.most_threads_per_sm,
              4);
}

}  // namespace gemmflops
