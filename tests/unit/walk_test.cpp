// The host's side of the persistent kernels' loads. A wrong count of bytes would hang a GPU, and
// this needs none.
#include <gtest/gtest.h>

#include <list>
#include <numeric>
#include <random>
#include <set>

#include "kernels/cuda/persistent/table.hpp"
#include "kernels/cuda/tiling/candidates.hpp"
#include "tests/support/scripted_gpu.hpp"

namespace gemmflops::test {
namespace {

/// The lines of a stage that one block's loads write, in each block that they reach.
std::vector<int> lines_written(const gpu::TileLoads& loads, int sharers) {
  const bool is_edge = loads.map >= 2;
  const int each = is_edge ? loads.end_row : loads.box_rows / sharers;
  std::vector<int> lines;
  for (int row = 0; row < loads.end_row; row += loads.box_rows) {
    for (int line = 0; line < each; ++line)
      lines.push_back(loads.offset / gpu::kLineBytes + row + line);
  }
  return lines;
}

void expect_whole_stages(const gpu::PersistentPlan& plan, unsigned first_block, int operand) {
  const std::int32_t* const no_experts = nullptr;
  std::vector<gpu::TileLoads> loads;
  for (unsigned rank = 0; rank < plan.multicast_blocks(); ++rank) {
    gpu::TileWalk walk(plan, first_block + rank, no_experts);
    walk.find_piece();
    loads.push_back(walk.loads(operand));
  }
  const auto sharers =
      static_cast<int>(operand == 0 ? plan.grid.sharers_of_a : plan.grid.sharers_of_b);
  for (unsigned rank = 0; rank < loads.size(); ++rank) {
    std::vector<int> arrived;
    for (unsigned sender = 0; sender < loads.size(); ++sender) {
      if (sender == rank || (loads[sender].ranks >> rank & 1) != 0)
        std::ranges::copy(lines_written(loads[sender], sharers), std::back_inserter(arrived));
    }
    std::ranges::sort(arrived);
    std::vector<int> awaited(loads[rank].bytes / gpu::kLineBytes);
    std::iota(awaited.begin(), awaited.end(), operand * plan.rows());
    ASSERT_EQ(arrived, awaited) << "block " << first_block + rank << ", operand " << operand;
  }
}

TEST(TileWalk, EachBlockGetsTheLinesThatItAwaitsOnce) {
  std::mt19937 random(15);
  std::set<std::pair<int, int>> clusters;
  constexpr std::array kKernels{std::pair{gpu::NativeKernel::kWgmma, Dtype::kBf16},
                                std::pair{gpu::NativeKernel::kDmma, Dtype::kFp64},
                                std::pair{gpu::NativeKernel::kFfma, Dtype::kFp32}};
  for (std::size_t round = 0; round < 36; ++round) {
    const auto [kernel, dtype] = kKernels.at(round / 12);
    // A few of the kernel's largest tiles.
    const unsigned most = kernel == gpu::NativeKernel::kWgmma ? 120 : 36;
    const auto side = [&] { return 8 * static_cast<Index>(1 + random() % most); };
    const Problem given{dtype, layout_at(round % 4), side(), side(), 64};
    for (const gpu::Tiling& tiling : gpu::tilings_of(kernel, given, h100_sxm())) {
      const Problem problem = as_multiplied(given, tiling);
      SCOPED_TRACE(testing::Message() << problem.m << 'x' << problem.n << ' ' << tiling.name());
      clusters.emplace(tiling.cluster_down, tiling.cluster_across);
      const auto pieces = static_cast<unsigned>(gpu::TileScheduler(problem, tiling).pieces());
      const gpu::PersistentGrid whole{0, pieces, static_cast<unsigned>(tiling.cluster_across),
                                      static_cast<unsigned>(tiling.cluster_down)};
      for (const gpu::PersistentGrid& grid :
           {whole, tiling.multicast_blocks() == 4 ? whole.in_pairs(0) : whole}) {
        const gpu::PersistentPlan plan =
            gpu::plan_of(problem, tiling, gpu::inputs_of(problem, tiling.kernel), grid);
        for (unsigned block = 0; block < pieces * whole.sharers_of_a * whole.sharers_of_b;
             block += plan.multicast_blocks()) {
          for (const int operand : {0, 1}) expect_whole_stages(plan, block, operand);
        }
      }
    }
  }
  EXPECT_EQ(clusters.size(), 6U);
}

// The workers draw in a random order, as on a card. A tile's direction decides the order of its
// sums.
TEST(TileQueue, HandsOutEachPieceOnceAndInItsOwnDirection) {
  if (GEMMFLOPS_CUDA_VERSION / 10 == 1200) GTEST_SKIP() << "needs CUDA 12.1";
  std::mt19937 random(26);
  const gpu::Tiling tiling{
      .kernel = gpu::NativeKernel::kWgmma, .rows = 64, .columns = 64, .depth = 64};
  const std::int32_t* const no_experts = nullptr;
  for (int round = 0; round < 50; ++round) {
    const auto workers = static_cast<unsigned>(2 + random() % 40);
    const auto drawing = static_cast<unsigned>(workers - random() % 2);
    const Index pieces = Index{workers} * gpu::kFewWaves + 1 + static_cast<Index>(random() % 99);
    const Problem problem{Dtype::kBf16, {}, 64, 64, 128, pieces};
    const gpu::PersistentPlan queued =
        gpu::plan_of(problem, tiling, gpu::inputs_of(problem, tiling.kernel), {0, workers, 1, 1});
    ASSERT_TRUE(queued.has_queue());
    gpu::PersistentPlan fixed = queued;
    fixed.source = gpu::PieceSource::kWalk;
    const gpu::TileQueue queue{nullptr, gpu::Divisor(drawing)};
    std::list<gpu::TileWalk> walks;
    for (unsigned block = 0; block < workers; ++block)
      walks.emplace_back(block < drawing ? queued : fixed, block, no_experts).find_piece();
    std::vector<int> visits(static_cast<std::size_t>(pieces));
    for (unsigned ticket = 0; !walks.empty();) {
      const auto walk = std::next(walks.begin(), static_cast<Index>(random() % walks.size()));
      const gpu::Work work = walk->work();
      if (work.steps > 0) {
        ++visits.at(work.tile.matrix);
        EXPECT_EQ(work.direction, work.tile.matrix / workers % 2 == 0 ? 1 : -1);
      }
      if (work.steps == 0 || work.more_follow == 0) {
        walks.erase(walk);
      } else {
        walk->move_to(walk->draws_next() ? queue.piece_of(ticket++, workers) : walk->next_number());
      }
    }
    EXPECT_EQ(std::ranges::count(visits, 1), pieces) << workers << ' ' << drawing;
  }
}

// As a loader reads it: on to the next line for as long as one says that more follow.
TEST(PieceTable, HasEachPieceOfFewWavesOnceAndEndsWithinItsRoom) {
  std::mt19937 random(27);
  const gpu::Tiling tiling{
      .kernel = gpu::NativeKernel::kWgmma, .rows = 64, .columns = 64, .depth = 64};
  bool has_rotated = false;
  for (int round = 0; round < 200; ++round) {
    const auto workers = static_cast<unsigned>(2 + 2 * (random() % 20));
    const Index batch = 1 + static_cast<Index>(random() % (workers * gpu::kFewWaves / 2));
    const Problem problem{Dtype::kBf16, {}, 64, 72, 512, batch};
    const gpu::PersistentPlan plan =
        gpu::plan_of(problem, tiling, gpu::inputs_of(problem, tiling.kernel), {0, workers, 1, 1});
    ASSERT_EQ(plan.source, gpu::PieceSource::kTable);
    has_rotated |= plan.rotation > 0;
    const std::vector<gpu::TableLine> lines = gpu::tabulate(plan, workers, 4800);
    std::vector<int> visits(static_cast<std::size_t>(2 * batch));
    for (unsigned block = 0; block < workers; ++block) {
      for (unsigned wave = 0, more_follow = 1; more_follow != 0; ++wave) {
        ASSERT_LT(wave, plan.table_waves);
        const auto& [work, loads, prefetch] = lines.at(gpu::line_index(plan, block, wave, 1));
        if (work.steps == 0) break;
        ++visits.at(2 * work.tile.matrix + work.tile.column / 64);
        EXPECT_EQ(loads.corner.along, work.tile.column);
        EXPECT_EQ(loads.corner.line, wave % 2 == 0 ? 0 : 448);
        more_follow = static_cast<unsigned>(work.more_follow);
      }
    }
    EXPECT_EQ(std::ranges::count(visits, 1), 2 * batch) << workers;
  }
  EXPECT_TRUE(has_rotated);
}

TEST(PieceTable, MulticastsOnlyWithinEachSplitOfACluster) {
  const Problem problem{Dtype::kBf16, {}, 256, 64, 4096};
  const gpu::Tiling tiling{.kernel = gpu::NativeKernel::kWgmma,
                           .rows = 64,
                           .columns = 64,
                           .depth = 64,
                           .splits = 3,
                           .cluster_down = 2,
                           .sums_in_cluster = true};
  const gpu::PersistentPlan plan =
      gpu::plan_of(problem, tiling, gpu::inputs_of(problem, tiling.kernel), {0, 6, 1, 2});
  const std::vector<gpu::TableLine> lines = gpu::tabulate(plan, 12, 4800);
  for (unsigned block = 0; block < 12; ++block) {
    const gpu::TableLine& of_b = lines.at(gpu::line_index(plan, block, 0, 1));
    EXPECT_EQ(of_b.work.tile.split, block % 6 / 2);
    EXPECT_EQ(of_b.loads.ranks, 0b11U << 2 * of_b.work.tile.split);
  }
}

/// How often each box of a step is prefetched, by its operand and its corner.
std::map<std::array<int, 4>, int> prefetched_boxes(const Problem& problem,
                                                   const gpu::Tiling& tiling) {
  const auto pieces = static_cast<unsigned>(gpu::TileScheduler(problem, tiling).pieces());
  const gpu::PersistentGrid grid{0, pieces, static_cast<unsigned>(tiling.cluster_across),
                                 static_cast<unsigned>(tiling.cluster_down)};
  const gpu::PersistentPlan plan =
      gpu::plan_of(problem, tiling, gpu::inputs_of(problem, tiling.kernel), grid);
  std::map<std::array<int, 4>, int> boxes;
  for (const auto& [work, loads, prefetch] :
       gpu::tabulate(plan, pieces * grid.sharers_of_a * grid.sharers_of_b, 4800)) {
    for (int i = 0; i < prefetch.count; ++i) {
      const int step = prefetch.first + i * prefetch.stride;
      EXPECT_LT(step, work.steps);
      ++boxes[{loads.map % 2, loads.corner.along + step * loads.along_stride,
               loads.corner.line + step * loads.line_stride, loads.corner.matrix}];
    }
  }
  return boxes;
}

TEST(PieceTable, PrefetchEachBoxOnceAndFewerStepsOfMoreBytes) {
  const gpu::Tiling tiling{
      .kernel = gpu::NativeKernel::kWgmma, .rows = 64, .columns = 64, .depth = 64};
  // Two tiles of A and three of B, in each matrix of the batch.
  for (const auto& [k, batch, steps] :
       {std::array{192, 1, 3}, {4096, 1, 6}, {4096, 22, 3}, {4096, 99, 1}}) {
    for (std::size_t layout = 0; layout < kLayoutNames.size(); ++layout) {
      const auto boxes =
          prefetched_boxes({Dtype::kBf16, layout_at(layout), 128, 192, k, batch}, tiling);
      EXPECT_EQ(std::ssize(boxes), 5 * batch * steps) << k << ' ' << batch;
      for (const auto& [corner, count] : boxes) EXPECT_EQ(count, 1);
    }
  }
}

}  // namespace
}  // namespace gemmflops::test
