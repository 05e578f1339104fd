// A launch is a start, waves of blocks, and an end. A wave takes as long as the slowest of three:
// the SM's own work, its requests to L2, and the card's memory. The kernels differ only in what a
// block demands of these.
#include <cmath>

#include "kernels/cuda/dmma/tiles.hpp"
#include "kernels/cuda/ffma/tiles.hpp"
#include "kernels/cuda/tiling/occupancy.hpp"
#include "kernels/cuda/tiling/rules.hpp"
#include "kernels/cuda/wgmma/tiles.hpp"

namespace gemmflops::gpu {
namespace {

/// The largest of several limits, and more where they come close and hinder each other.
template <class... Limits>
double limited_by(Limits... limits) {
  return std::sqrt(std::sqrt(((limits * limits * limits * limits) + ...)));
}

bool is_misaligned(const MatrixDesc& operand) { return operand.pitch_bytes() % kLineBytes != 0; }

/// One block's, for one step.
struct Demand {
  const KernelCosts& costs;
  /// The cycles for which it keeps the SM's arithmetic from other blocks.
  double busy;
  /// The cycles that it takes at the least, whatever else the SM does.
  double latency;
  double requests;
  /// Factors on the cost of writing the tile: to the SM, and to memory.
  double writing = 1;
  double scattering = 1;
  /// Its tile ends in part of a chunk of C.
  bool ragged = false;
};

class Estimate {
 public:
  Estimate(const Problem& problem, const Tiling& tiling, const DeviceInfo& gpu,
           const CostModel& model)
      : problem_(as_multiplied(problem, tiling)),
        c_(problem.c()),
        tiling_(tiling),
        gpu_(gpu),
        model_(model),
        inputs_(inputs_of(problem_, tiling.kernel, tiling.arithmetic)),
        blocks_(count_blocks(problem_, tiling)),
        slots_(count_slots(tiling, gpu)),
        waves_(std::ceil(blocks_ / slots_)),
        rows_(typical_rows(1)),
        columns_(typical_columns(1)) {}

  [[nodiscard]] double cycles() const {
    const Demand demand = demand_of_step();
    const double steps = real(tiling_.steps(problem_));
    const StreamK& tail = tiling_.stream_k;
    const double last = tail.tiles > 0 ? slots_ : blocks_ - (waves_ - 1) * slots_;
    const double last_wave = wave(demand, last, steps - tail.shares * tail.steps_per_share,
                                  tiling_.is_ping_pong ? model_.ping_pong_exposed
                                                       : std::min(demand.costs.exposed, 1.0)) *
                             (tail.tiles > 0 ? model_.stream_k_pace : 1);
    const double whole_waves =
        waves_ > 1 ? (waves_ - 1) * (wave(demand, slots_, steps, 0) - queue_saving()) : 0;
    const double load = blocks_ / slots_;
    const double start = demand.costs.start *
                         (load <= 0.5 ? model_.early_start + model_.early_start_load * load : 1);
    const double first_step =
        demand.costs.first_step * limited_by(demand.busy, demand.requests * demand.costs.request);
    return repacking(inputs_.a) + repacking(inputs_.b) + start + first_step + whole_waves +
           last_wave + ending();
  }

 private:
  [[nodiscard]] double queue_saving() const {
    const bool is_queued =
        is_persistent(tiling_.kernel) && uses_queue(problem_, tiling_, blocks_ / slots_);
    return is_queued ? model_.queue_saving : 0;
  }

  /// A tile's side that exists. One wave lasts as long as a whole tile, and many average out.
  [[nodiscard]] double typical(double mean, int whole) const {
    return mean * 2 <= whole ? mean : std::lerp(mean, whole, 1 / waves_);
  }

  /// For a main loop that takes whole `unit`s of them.
  [[nodiscard]] double typical_rows(Index unit) const {
    const double mean = real(round_up(problem_.m, unit)) / tiles_down(problem_, tiling_.rows);
    return typical(std::max(mean, real(unit)), tiling_.rows);
  }

  [[nodiscard]] double typical_columns(Index unit) const {
    const auto tiles = ceil_div<Index>(problem_.n, tiling_.columns);
    return typical(real(round_up(problem_.n, unit)) / real(tiles), tiling_.columns);
  }

  [[nodiscard]] double memory_bytes_per_cycle() const {
    constexpr double kUsualPerSm = 12;
    return gpu_.gbytes_per_s && gpu_.max_clock_mhz ? 1e3 * *gpu_.gbytes_per_s / *gpu_.max_clock_mhz
                                                   : kUsualPerSm * gpu_.processors;
  }

  static double dense_bytes(const MatrixDesc& matrix) {
    return real(matrix.batch * matrix.side) * real(matrix.depth * matrix.element_bytes());
  }

  /// Experts' tiles differ in length, so those that share a part of B drift apart.
  [[nodiscard]] double reads_of_b() const {
    if (problem_.experts == 1) return 1;
    const double experts = experts_with_rows(problem_);
    const double tiles = tiles_down(problem_, Index{tiling_.rows} * tiling_.cluster_down);
    return (experts + model_.expert_reread * std::max(tiles - experts, 0.0)) /
           real(problem_.experts);
  }

  /// Each band of tiles reads all of B, and each of its waves the band's part of A. What comes
  /// between two such reads may have pushed the first out of L2.
  [[nodiscard]] double bytes_read_again() const {
    if (problem_.experts > 1 || problem_.batch > 1 || waves_ == 1) return 0;
    const double bands = std::ceil(real(problem_.m) / tiling_.band_rows);
    const double a = dense_bytes(inputs_.a);
    const double b = dense_bytes(inputs_.b);
    const double c = dense_bytes(c_);
    const auto again = [&](double bytes, double reads, double between) {
      const double pressure = between / real(std::max<Index>(gpu_.cache_bytes, 1));
      return model_.reread * bytes * std::max(reads - 1, 0.0) * std::min(pressure * pressure, 1.0);
    };
    const double reads_of_a =
        std::min(waves_ / bands, real(problem_.n) / tiling_.columns / tiling_.cluster_across);
    const double reads_of_b = std::min(waves_, bands);
    return again(a, reads_of_a, (a + (b + c / bands) * bands / std::max(reads_of_a, 1.0)) / bands) +
           again(b, reads_of_b, b + (a + c) / reads_of_b);
  }

  /// Memory prefers long runs, and a wave that goes down a column of C writes short ones.
  [[nodiscard]] double write_weight(const Demand& demand) const {
    const double height = real(std::min<Index>(problem_.m, tiling_.band_rows));
    const double width =
        std::clamp(slots_ * tiling_.rows / height, real(tiling_.cluster_across), 1e6) *
        tiling_.columns;
    const double run =
        tiling_.is_swapped ? height * std::max(width / real(problem_.n), 1.0) : width;
    const double gaps =
        run < real(c_.depth) ? model_.write_gap / run / real(c_.element_bytes()) : 0;
    return model_.write_weight * demand.scattering * (1 + gaps);
  }

  [[nodiscard]] double sum_bytes() const { return rows_ * columns_ * real(problem_.sum_size()); }
  [[nodiscard]] double written_bytes() const {
    if (tiling_.sums_in_cluster) return 0;
    return tiling_.splits > 1 ? sum_bytes() : rows_ * columns_ * real(c_.element_bytes());
  }

  /// L2 serves the requests for one place one after the other, so a tile waits for all the wave's
  /// clusters that read the same operand. Short rows put more of them in one place.
  [[nodiscard]] double queueing(double blocks) const {
    constexpr double kPlaceBytes = 512;
    const auto queue = [&](const MatrixDesc& operand, double readers) {
      return readers *
             std::pow(std::max(kPlaceBytes / real(operand.pitch_bytes()), 1.0), model_.short_rows);
    };
    const Index height = Index{tiling_.rows} * tiling_.cluster_down;
    const double down = tiles_down(problem_, height) / real(problem_.experts);
    const double across = clusters_across();
    const double clusters = blocks / tiling_.multicast_blocks();
    const double band = real(ceil_div<Index>(tiling_.band_rows, height));
    const double of_b = std::min({down, clusters, std::max(band, clusters / across)});
    return model_.queued_reader *
           std::max(queue(inputs_.b, of_b), queue(inputs_.a, std::min(across, clusters / of_b)));
  }

  [[nodiscard]] double clusters_across() const {
    return real(ceil_div(problem_.n, Index{tiling_.columns} * tiling_.cluster_across));
  }

  /// `exposed` is the share of the time between two main loops that no loads overlap.
  [[nodiscard]] double wave(const Demand& demand, double blocks, double steps,
                            double exposed) const {
    const KernelCosts& costs = demand.costs;
    const double load = std::min(blocks / gpu_.processors, 1.0);
    const double sharing = blocks_on_an_sm(tiling_, blocks, gpu_);
    const double busy = demand.busy * std::lerp(model_.idle_wave, 1, load);
    const bool fills_sm = is_persistent(tiling_.kernel) && consumers_of(tiling_) > 1;
    const double step =
        limited_by(std::max(sharing, fills_sm ? 1 : costs.alone) * busy, demand.latency,
                   demand.requests * std::max(sharing * costs.request,
                                              blocks / gpu_.processors * model_.crowded_request));
    double between = costs.tile + costs.written_byte * demand.writing * written_bytes();
    if (tiling_.sums_in_cluster)
      between += costs.cluster_sum + costs.cluster_sum_byte * sum_bytes();
    if (tiling_.kernel == NativeKernel::kWgmma && problem_.epilogue.activation == Activation::kGelu)
      between += model_.gelu * columns_ * columns_;
    if (tiling_.kernel == NativeKernel::kWgmma) between += queueing(blocks);
    if (demand.ragged) between += model_.ragged_tile;
    if (sharing > 1) between *= std::pow(sharing, costs.crowding - 1);

    const double moved = dense_bytes(inputs_.a) + dense_bytes(inputs_.b) * reads_of_b() +
                         bytes_read_again() + write_weight(demand) * dense_bytes(c_);
    const double share = blocks / blocks_ * steps / real(tiling_.steps(problem_));
    const double of_wave = std::min(share, 1.0) * moved;
    const double bandwidth =
        costs.bandwidth * (tiling_.multicast_blocks() == 4 ? model_.bandwidth_of_fours : 1);
    const double main_loop = steps * step;
    // In ping-pong, a warpgroup has two tiles' time for its own.
    const double own = tiling_.is_ping_pong
                           ? limited_by(main_loop * model_.ping_pong_pace + model_.ping_pong_tile,
                                        (main_loop + model_.ping_pong_between * between) / 2)
                           : main_loop + (1 - exposed) * between;
    return exposed * between +
           limited_by(own, of_wave / (bandwidth * memory_bytes_per_cycle()),
                      of_wave / blocks * sharing * costs.memory_byte *
                          (is_misaligned(inputs_.b) ? model_.misaligned_line : 1));
  }

  [[nodiscard]] double repacking(const KernelInput& input) const {
    if (!input.is_copy) return 0;
    return model_.repack + model_.repack_weight * dense_bytes(input) / memory_bytes_per_cycle();
  }

  [[nodiscard]] double ending() const {
    double cycles = model_.per_cluster_block * (tiling_.cluster_blocks() - 1);
    if (tiling_.kernel == NativeKernel::kWgmma && tiling_.is_swapped && !tiling_.sums_in_cluster)
      cycles += model_.transposed_ending;
    if (takes_second_launch(tiling_, blocks_, gpu_)) cycles += model_.second_launch;
    if (tiling_.stream_k.tiles > 0)
      cycles += model_.fixup_byte * sum_bytes() * (1 + tiling_.stream_k.shares);
    if (tiling_.splits > 1 && !tiling_.sums_in_cluster)
      cycles += model_.reduction + model_.reduction_byte * sum_bytes() * blocks_ / gpu_.processors;
    return cycles;
  }

  [[nodiscard]] Demand demand_of_step() const {
    // Of a Hopper SM, in a cycle. Other cards differ alike for all of a dtype's tiles.
    const auto demand = [&](const KernelCosts& costs, double multiply_adds, double pace) -> Demand {
      const double lines = real(tiling_.depth * problem_.a().element_bytes()) / kLineBytes;
      return {costs,
              std::max(pace, 1.0) * tiling_.rows * tiling_.columns * tiling_.depth / multiply_adds,
              costs.least_step, (rows_ + columns_) * lines};
    };
    const auto row_of = [&](const auto& tiles) {
      return index_of_tile(tiles, mma_dtype(problem_), tiling_);
    };
    const auto for_each_that_is = [&](bool k_major, double factor) {
      return (inputs_.a.k_major == k_major ? factor : 1) *
             (inputs_.b.k_major == k_major ? factor : 1);
    };
    const double plain = 512 / real(problem_.sum_size());
    const double size = real(problem_.a().element_bytes());
    switch (tiling_.kernel) {
      case NativeKernel::kWgmma:
        return wgmma_demand();
      case NativeKernel::kDmma:
        return dmma_demand();
      case NativeKernel::kFfma:
        return ffma_demand();
      case NativeKernel::kGemv:
        return demand(model_.of_gemv, plain, model_.gemv_pace.at(row_of(kGemvTiles)));
      case NativeKernel::kRegister:
        return demand(
            model_.of_register, plain,
            model_.register_pace.at(row_of(kRegisterTiles)) *
                (reads_whole_packs(problem_) ? for_each_that_is(true, model_.register_k_major)
                                             : model_.register_unaligned));
      case NativeKernel::kMma:
        return demand(
            model_.of_mma, size == 8 ? 128 : 4096 / size,
            model_.mma_pace.at(row_of(kMmaTiles)) * for_each_that_is(false, model_.mma_mn_major));
      case NativeKernel::kTuringMma:
        return demand(model_.of_mma, 4096 / size, model_.turing_pace.at(row_of(kTuringTiles)));
      default:
        return demand(model_.of_register, plain, model_.tiled_pace);
    }
  }

  /// `merging` is the chance that a nearby cluster wants the same lines.
  [[nodiscard]] double requests(const MatrixDesc& operand, int side, int sharers,
                                double merging) const {
    const bool in_halves =
        !operand.k_major &&
        mn_block(side, operand.element_bytes()) * operand.element_bytes() < kLineBytes;
    const double merged =
        in_halves || is_misaligned(operand) ? model_.merged_broken_share : model_.merged_share;
    const double share = sharers == 4   ? model_.four_share
                         : sharers == 2 ? model_.pair_share
                                        : 1 - std::min(merged, 0.9) * merging;
    return real(std::min<Index>(side, operand.side)) * share * (in_halves ? model_.half_line : 1) *
           (is_misaligned(operand) ? model_.misaligned_line : 1);
  }

  [[nodiscard]] double tma_requests() const {
    // The clusters of one column are numbered in a run, and those of one row a band apart.
    const auto chance = [&](double count) { return count / (count + model_.near_clusters); };
    const double band =
        real(ceil_div(std::min<Index>(ceil_div(problem_.m, problem_.experts), tiling_.band_rows),
                      Index{tiling_.rows} * tiling_.cluster_down));
    const double across = clusters_across();
    return requests(inputs_.a, tiling_.rows, tiling_.cluster_across,
                    chance((across - 1) * band) / band) +
           requests(inputs_.b, tiling_.columns, tiling_.cluster_down, chance(band - 1));
  }

  [[nodiscard]] Demand wgmma_demand() const {
    const bool promotes = gpu::promotes(tiling_.arithmetic);
    const double groups = real(tiling_.rows) / kWarpgroupRows;
    const double columns = promotes ? tiling_.columns : std::max<double>(columns_, kWidthStep);
    // An instruction takes a cycle for 128 elements, and four read a line.
    const double passes = groups * (tiling_.arithmetic == Arithmetic::kFp16x3 ? 1.5 : 1);
    const double lines =
        passes * (kWarpgroupRows * (promotes ? promoted_parts(tiling_.columns) : 1) + columns);
    double tensor = 2 * passes * columns * (promotes ? model_.promotion : 1);
    if (tiling_.arithmetic == Arithmetic::kBlockScaled) tensor *= model_.block_scales;
    const double asked = tma_requests();
    const double busy = limited_by(tensor, model_.shared_line * lines) +
                        model_.shared_line_power * lines + model_.request_power * asked;

    const double unhidden = promotes && groups <= 1 ? model_.lone_promotion * tensor : 0;
    const double turning = tiling_.arithmetic == Arithmetic::kTurned ? model_.turned_step : 0;
    const double latency = limited_by(model_.of_wgmma.least_step + unhidden + turning,
                                      model_.refill / (SharedLayout(tiling_).stages - 1));
    return with_wgmma_stores({model_.of_wgmma, busy, latency, asked});
  }

  [[nodiscard]] Demand with_wgmma_stores(Demand demand) const {
    const Index size = tiling_.splits > 1 ? 4 : c_.element_bytes();
    const Index pitch = c_.stride * size;
    const bool turns = tiling_.arithmetic == Arithmetic::kTurned;
    const bool prefers_plain = prefers_plain_stores(problem_, tiling_, waves_);
    const auto mean_of_tiles = [&](double last, double others) {
      return std::lerp(others, last, 1 / waves_);
    };
    demand.ragged = pitch % 32 != 0;
    if (tiling_.is_swapped) {
      demand.writing = prefers_plain ? mean_of_tiles(model_.last_transposed_plain_stores,
                                                     model_.transposed_plain_stores)
                                     : model_.transposed_stores;
    } else {
      const bool plainly = (turns || prefers_plain) && pitch % 16 == 0;
      demand.ragged |= !plainly && tiling_.columns * size % chunk_bytes(tiling_.rows) != 0;
      demand.writing = (1 + model_.chunk_rows / rows_) *
                       (plainly ? mean_of_tiles(model_.last_plain_stores, model_.plain_stores) : 1);
      if (consumers_of(tiling_) > 1 && (turns || promotes(tiling_.arithmetic)))
        demand.writing += mean_of_tiles(0, model_.unheld_stores);
      if (pitch % 16 != 0)
        demand.writing *= model_.unaligned_chunk * kLineBytes / chunk_bytes(tiling_.rows);
    }
    if (demand.ragged) demand.scattering = model_.ragged_memory;
    return demand;
  }

  [[nodiscard]] std::size_t height_index() const {
    return static_cast<std::size_t>(std::ranges::find(kWarpTileHeights, tiling_.rows) -
                                    kWarpTileHeights.begin());
  }

  [[nodiscard]] Demand dmma_demand() const {
    const double rows = typical_rows(2 * kWarpRows);
    const double columns = typical_columns(warp_tile_width_step(tiling_.rows, kDmmaStrip));
    // Two warps read each value of A, and two of each warpgroup each of B.
    const double lines = 2 * rows + 2 * columns * ceil_div(tiling_.rows, kWarpgroupRows);
    const double busy = limited_by(model_.dmma_pace.at(height_index()) * rows * columns / 8,
                                   model_.dmma_reads * lines) +
                        model_.dmma_reads_power * lines;
    const double latency =
        limited_by(model_.of_dmma.least_step, model_.refill / (SharedLayout(tiling_).stages - 1));
    if (tiling_.is_swapped)
      return {model_.of_dmma, busy, latency, tma_requests(), model_.dmma_transposed_stores};
    // Each warp stores half of the columns.
    const bool ragged = !prefers_plain_stores(problem_, tiling_, waves_) &&
                        tiling_.columns * 4 % chunk_bytes(tiling_.rows) != 0;
    return {model_.of_dmma, busy, latency, tma_requests(), 1, 1, ragged};
  }

  /// Every instruction takes an issue slot, and a step that k ends in is cut short.
  [[nodiscard]] Demand ffma_demand() const {
    const bool side_by_side = tiling_.rows <= kWarpgroupRows;
    const int unit = side_by_side ? kWarpRows : 2 * kWarpRows;
    const int strip = warp_tile_width_step(tiling_.rows, kFfmaStrip);
    const double rows = typical_rows(unit);
    const double columns = typical_columns(strip);
    const bool one_warp_each = side_by_side ? rows <= unit || columns <= strip
                                            : rows <= kWarpgroupRows || columns <= kFfmaStrip;
    // A warp's part, in units of 16 rows and in strips. It reads each once for every k.
    const double warps = one_warp_each ? 4 : 8;
    const double down = std::max(rows / kWarpRows / (rows > kWarpgroupRows ? 4 : 2), 1.0);
    const double across = rows * columns / (warps * down * kWarpRows * kFfmaStrip);
    const double reads = warps / 4 * (down + across) * tiling_.depth;
    const double pace =
        model_.ffma_pace.at(height_index()) * (one_warp_each ? model_.ffma_lone_warp : 1);
    const double transposed = (inputs_.a.k_major ? rows : 0) + (inputs_.b.k_major ? columns : 0);
    const double filled = real(problem_.k) / real(round_up<Index>(problem_.k, tiling_.depth));
    const double busy = filled * limited_by(pace * rows * columns / 4 + model_.ffma_read * reads,
                                            model_.ffma_shared_read * reads) +
                        model_.ffma_transposed_line * transposed;
    return {model_.of_ffma, busy, model_.of_ffma.least_step, tma_requests(),
            tiling_.is_swapped ? model_.ffma_transposed_stores : 1};
  }

  Problem problem_;
  /// As it lies, also where the problem is swapped.
  MatrixDesc c_;
  const Tiling& tiling_;
  const DeviceInfo& gpu_;
  const CostModel& model_;
  KernelInputs inputs_;
  double blocks_;
  double slots_;
  double waves_;
  double rows_;
  double columns_;
};

}  // namespace

double estimate_cycles(const Problem& problem, const Tiling& tiling, const DeviceInfo& gpu,
                       const CostModel& model) {
  return Estimate(problem, tiling, gpu, model).cycles();
}

}  // namespace gemmflops::gpu
