#include "kernels/cpu/tuned/unit.hpp"

#include "device/cpu/instructions.hpp"
#include "kernels/cpu/tuned/finish.hpp"
#include "kernels/cpu/tuned/matrix_microkernel.hpp"
#include "kernels/cpu/tuned/packing.hpp"

namespace gemmflops::cpu {
namespace {

template <class I>
void when_ready(const std::function<void()>& work) {
  [[maybe_unused]] const std::conditional_t<I::kOnTiles, amx::Tiles, std::tuple<>> tiles;
  work();
}

template <class I>
void add_microkernels(Unit& unit) {
  for_each_below<kTileRows<I>>([&]<int kRow>(std::integral_constant<int, kRow>) {
    for_each_below<kTileVectors<I>>([&]<int kVector>(std::integral_constant<int, kVector>) {
      if constexpr (I::kOnTiles) {
        unit.tiles[kRow][kVector] = multiply_matrix_tiles<I, kRow / kGrain<I> + 1, kVector + 1>;
      } else {
        unit.tiles[kRow][kVector] = multiply_tile<I, kRow + 1, kVector + 1>;
        unit.dots[kRow] = multiply_column<I, kRow + 1>;
      }
    });
  });
  if constexpr (I::Set::kName == "AVX2")
    unit.tiles[kTileRows<I> - 1][kTileVectors<I> - 1] = multiply_whole_tile<I>;
}

template <class I>
Unit unit_of(Dtype dtype) {
  Unit unit{};
  unit.name = std::string(I::Set::kName).append(I::kExtension);
  unit.reads_in_place = size_of(describe(dtype).input) == sizeof(typename I::Element);
  unit.offsets_b = I::kUnsignedB;
  unit.group = I::kGroup;
  unit.lane_bytes = sizeof(typename I::Lane);
  unit.lanes = I::kLanes;
  unit.grain = kGrain<I>;
  unit.tile_rows = kTileRows<I>;
  unit.tile_vectors = kTileVectors<I>;
  add_microkernels<I>(unit);
  unit.when_ready = when_ready<I>;
  unit.pack_a_lines = pack_lines<I, false>;
  unit.pack_b_lines = pack_lines<I, I::kUnsignedB>;
  unit.pack_a_strips = pack_a_strips<I>;
  unit.pack_b_strips = pack_b_strips<I>;
  unit.finish = finish<typename I::Set, typename I::Sum>;
  return unit;
}

}  // namespace

Unit unit_for(const Problem& problem) {
  // A matrix times a vector waits for memory alone, and vectors can read it without a copy.
  const bool wants_tiles = problem.m > problem.experts && problem.n > 1;
  Unit unit;
  with_instruction_for(problem.dtype, wants_tiles,
                       [&]<class I>(I) { unit = unit_of<I>(problem.dtype); });
  return unit;
}

}  // namespace gemmflops::cpu
