#include "kernels/cpu/tuned/unit.hpp"

#include "device/cpu/instructions.hpp"
#include "kernels/cpu/tuned/finish.hpp"
#include "kernels/cpu/tuned/packing.hpp"

namespace gemmflops::cpu {
namespace {

template <int kCount>
void for_each_below(const auto& visit) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    (visit(std::integral_constant<int, kIndex>{}), ...);
  }(std::make_integer_sequence<int, kCount>{});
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
  unit.tile_vectors = kTileVectors<I>;
  for_each_below<kTileRows>([&]<int kRow>(std::integral_constant<int, kRow>) {
    unit.dots[kRow] = multiply_column<I, kRow + 1>;
    for_each_below<kTileVectors<I>>([&]<int kVector>(std::integral_constant<int, kVector>) {
      unit.tiles[kRow][kVector] = multiply_tile<I, kRow + 1, kVector + 1>;
    });
  });
  unit.pack_a_lines = pack_lines<I, false>;
  unit.pack_b_lines = pack_lines<I, I::kUnsignedB>;
  unit.pack_a_strips = pack_a_strips<I>;
  unit.pack_b_strips = pack_b_strips<I>;
  unit.finish = finish<typename I::Set, typename I::Sum>;
  return unit;
}

}  // namespace

Unit unit_for(Dtype dtype) {
  Unit unit;
  with_instruction_for(dtype, [&]<class I>(I) { unit = unit_of<I>(dtype); });
  return unit;
}

}  // namespace gemmflops::cpu
