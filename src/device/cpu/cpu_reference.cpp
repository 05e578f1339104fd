#include <algorithm>
#include <vector>

#include "device/cpu/cpu_device.hpp"
#include "device/cpu/vectors.hpp"
#include "device/scalars.hpp"

namespace gemmflops {
namespace {

// Columns are summed in strips of a fixed width, which the compiler keeps in vector registers.
constexpr Index kStrip = 32;

using Block = double[kCheckTile][kCheckTile];

struct Workspace {
  Block a, b, sum, lost;
};

template <class Input>
void add_block_product(Workspace& work, Index rows, Index columns, Index depths) {
  for (Index row = 0; row < rows; ++row) {
    for (Index strip = 0; strip < columns; strip += kStrip) {
      double sum[kStrip];
      double lost[kStrip];
      std::copy_n(&work.sum[row][strip], kStrip, sum);
      std::copy_n(&work.lost[row][strip], kStrip, lost);
      for (Index depth = 0; depth < depths; ++depth) {
#pragma omp simd
        for (Index lane = 0; lane < kStrip; ++lane) {
          add_product<Input>(work.a[row][depth], work.b[depth][strip + lane], sum[lane],
                             lost[lane]);
        }
      }
      std::copy_n(sum, kStrip, &work.sum[row][strip]);
      std::copy_n(lost, kStrip, &work.lost[row][strip]);
    }
  }
}

template <class A, class B>
Tally compare_tile(const Comparison& comparison, const Tile& tile) {
  const Problem& problem = comparison.problem;
  const Index rows = tile.rows;
  const Index columns = std::min<Index>(kCheckTile, problem.n - tile.column);

  alignas(64) Workspace work{};
  for (Index first = 0; first < problem.k; first += kCheckTile) {
    const Index depths = std::min<Index>(kCheckTile, problem.k - first);
    for (Index depth = 0; depth < depths; ++depth) {
      for (Index row = 0; row < rows; ++row) {
        work.a[row][depth] = comparison.a<A>(tile, tile.row + row, first + depth);
      }
      for (Index column = 0; column < columns; ++column) {
        work.b[depth][column] = comparison.b<B>(tile, first + depth, tile.column + column);
      }
    }
    with_widest_vectors([&](auto) { add_block_product<A>(work, rows, columns, depths); });
  }

  Tally tally{};
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      tally.merge(tally_element(comparison, tile, tile.row + row, tile.column + column,
                                work.sum[row][column], work.lost[row][column]));
    }
  }
  return tally;
}

}  // namespace

Tally CpuDevice::compare(const Comparison& comparison, std::span<const Tile> tiles) {
  std::vector<Tally> tallies(tiles.size());
  visit_dtype(comparison.problem.dtype, [&]<class A, class B>(A, B) {
#pragma omp parallel for schedule(dynamic) if (tiles.size() > 1)
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      tallies[i] = compare_tile<A, B>(comparison, tiles[i]);
    }
  });
  Tally total{};
  for (const Tally& tally : tallies) total.merge(tally);
  return total;
}

}  // namespace gemmflops
