// The epilogue of every GPU kernel of ours: what becomes of a thread's accumulators once the main
// loop has ended. Each step is a pass of its own behind a uniform branch, so a product pays only
// for what it has. The check has its own, so that it shares no mistake with this one.
#pragma once

#include <type_traits>

#include "device/scalars.hpp"
#include "kernels/cuda/common/activation.cuh"
#include "kernels/cuda/common/output.hpp"
#include "kernels/cuda/common/types.cuh"
#include "kernels/cuda/ptx/global.cuh"

namespace gemmflops::gpu {

enum class Space : std::uint8_t { kGlobal, kShared };

/// The arguments only keep code out of a kernel that can't need it: whether there may be scales,
/// and the types besides `Sum` that C and the bias may have.
template <class Sum, bool kMayScale = false, Scalar... kNarrow>
struct Epilogue : Output {
  explicit Epilogue(const Output& output)
      : Output(output),
        alpha(static_cast<Sum>(output.product_factor)),
        beta(static_cast<Sum>(output.c0_factor)),
        is_plain(alpha == 1 && c0 == nullptr && bias == nullptr && a_scales == nullptr &&
                 activation == Activation::kNone) {}

  static constexpr bool kHasScales = kMayScale;

  Sum alpha;
  Sum beta;
  /// One branch then takes the place of many, which a small product would feel.
  bool is_plain;

  /// Calls `visit` with a value of the scalar's type.
  template <class Visit>
  __device__ static void with_type([[maybe_unused]] Scalar scalar, const Visit& visit) {
    if (!((scalar == kNarrow && (visit(CudaType<kNarrow>{}), true)) || ...)) visit(Sum{});
  }

  [[nodiscard]] __device__ unsigned stored_matrix(const Place& place) const {
    return place.matrix + place.split * matrices_per_split;
  }
  [[nodiscard]] __device__ Index index_of(const Place& place, int rows_down = 0) const {
    return (stored_matrix(place) * desc.side + place.row + rows_down) * desc.stride + place.column;
  }

  __device__ static Index scale_index(const ScaleDesc& scales, unsigned matrix, Index row) {
    return matrix * scales.matrix_stride + row * scales.side_stride;
  }

  /// A warp calls it as it starts on its part of a tile, so that `apply` finds its vectors at hand.
  __device__ void prefetch(const Place& part) const {
    if (is_plain || part.rows <= 0) return;
    // A sector of 32 bytes holds at least 8 values.
    const auto lane = static_cast<int>(threadIdx.x % 32);
    const Index column = part.column + min(8 * lane, part.columns - 1);
    if (bias != nullptr) {
      ptx::prefetch_l1(static_cast<const char*>(bias) +
                       (part.b_matrix * bias_stride + column) * size_of(bias_scalar));
    }
    if (!kMayScale || a_scales == nullptr) return;
    ptx::prefetch_l1(a_scales +
                     scale_index(a_scale_desc, part.matrix, part.row + min(lane, part.rows - 1)));
    ptx::prefetch_l1(b_scales + scale_index(b_scale_desc, part.b_matrix, column));
  }

  /// Turns the sums into act(alpha·scales·sums + beta·C0 + bias).
  template <class Sums>
  __device__ void apply(Sums& sums, const Place& place) const {
    if (is_plain || place.rows <= 0 || place.columns <= 0) [[likely]]
      return;
    Sum factor = alpha;
    if constexpr (kMayScale) {
      if (a_scales != nullptr) factor *= apply_scales(sums, place);
    }
    if (factor != 1) sums.for_each(place, [&](Sum& sum, int, int) { sum *= factor; });
    // The rows of C0, and then the bias, pass through the same code.
    constexpr int kRows = Sums::Down::kCount;
#pragma unroll 1
    for (int i = c0 != nullptr ? 0 : kRows; i < kRows + (bias != nullptr ? 1 : 0); ++i) {
      const bool is_bias = i == kRows;
      const Scalar scalar = is_bias ? bias_scalar : desc.scalar;
      const Index first = is_bias ? place.b_matrix * bias_stride + place.column
                                  : index_of(place, Sums::Down::at(i));
      if (!is_bias && Sums::Down::at(i) >= place.rows) continue;
      with_type(scalar, [&](auto type) {
        add_vector(sums, place, static_cast<const decltype(type)*>(is_bias ? bias : c0) + first,
                   is_bias ? 1 : beta, is_bias ? ~0U : 1U << i);
      });
    }
    if constexpr (std::is_floating_point_v<Sum>) {
      if (activation == Activation::kRelu)
        sums.for_each(place, [](Sum& sum, int, int) { sum = sum < 0 ? 0 : sum; });
      if (activation == Activation::kGelu)
        apply_gelu(sums, place, ((desc.scalar == kNarrow) || ...));
    }
  }

  /// Applies itself, converts and stores.
  template <class Sums>
  __device__ void write(Sums& sums, const Place& place) const {
    apply(sums, place);
    store_at(sums, place, index_of(place));
  }

  template <class Sums>
  __device__ void store_at(const Sums& sums, const Place& place, Index index) const {
    with_type(desc.scalar, [&](auto type) {
      auto* first = static_cast<decltype(type)*>(c) + index;
      if ((desc.stride | desc.depth) % Sums::Across::kRun == 0) [[likely]] {
        store(sums, place, first, desc.stride);
      } else {
        store<Space::kGlobal, 1>(sums, place, first, desc.stride);
      }
    });
  }

  /// For the sums of Cᵀ, where there is nothing to apply but alpha, and C's runs are whole.
  template <class Sums>
  __device__ void write_transposed(const Sums& sums, const Place& place) const {
    const Place in_c = place.transposed();
    store(sums.transposed(alpha), in_c, static_cast<Sum*>(c) + index_of(in_c), desc.stride);
  }

  /// Each run of neighbours, up to `kLongestRun`, must be aligned, and goes out in one store.
  template <Space kTo = Space::kGlobal, int kLongestRun = 4, class Sums, class Element,
            class Stride>
  __device__ static void store(const Sums& sums, const Place& place, Element* first,
                               Stride stride) {
    using Down = typename Sums::Down;
    using Across = typename Sums::Across;
    constexpr int kRun = Across::kRun < kLongestRun ? Across::kRun : kLongestRun;
    Element* row = first;
#pragma unroll
    for (int i = 0; i < Down::kCount; row += (Down::at(i + 1) - Down::at(i)) * stride, ++i) {
      if (i > 0 && i % 16 == 0 && Down::at(i) >= place.rows) break;
      const int columns = Down::at(i) < place.rows ? place.columns : 0;
      Sums::for_each_column(place, [&](int j) {
        if (j % kRun != 0) return;
        Pack<Element, kRun> run;
#pragma unroll
        for (int lane = 0; lane < kRun; ++lane)
          run.lanes[lane] = static_cast<Element>(sums.values[i][j + lane]);
        if (Across::at(j) < columns) store_whole<kTo>(row + Across::at(j), run);
      });
    }
  }

 private:
  /// Left to itself, the compiler splits some runs in global memory into single elements.
  template <Space kTo, class Element, int kRun>
  __device__ static void store_whole(Element* first, const Pack<Element, kRun>& run) {
    if constexpr (kTo == Space::kGlobal && kRun > 1 && sizeof run >= 8) {
      using Words = std::conditional_t<sizeof run == 8, uint2, uint4>;
      ptx::store_global(first, copy_bits<Words>(run));
    } else {
      *reinterpret_cast<Pack<Element, kRun>*>(first) = run;
    }
  }

  /// Returns the factor that is the same for all the sums, and so is left to go with alpha.
  template <class Sums>
  __device__ float apply_scales(Sums& sums, const Place& place) const {
    const float* of_rows = a_scales + scale_index(a_scale_desc, place.matrix, place.row);
    const float* of_columns = b_scales + scale_index(b_scale_desc, place.b_matrix, place.column);
    if (a_scale_desc.side_stride == 0) return *of_rows * *of_columns;
    float row_scales[Sums::Down::kCount];
#pragma unroll
    for (int i = 0; i < Sums::Down::kCount; ++i)
      row_scales[i] = Sums::Down::at(i) < place.rows ? of_rows[Sums::Down::at(i)] : 0;
    Sums::for_each_column(place, [&](int j) {
      const float scale = Sums::Across::at(j) < place.columns ? of_columns[Sums::Across::at(j)] : 0;
#pragma unroll
      for (int i = 0; i < Sums::Down::kCount; ++i) sums.values[i][j] *= row_scales[i] * scale;
    });
    return 1;
  }

  /// To each of the thread's rows that has its bit in `rows`.
  template <class Sums, class Element>
  __device__ static void add_vector(Sums& sums, const Place& place, const Element* first,
                                    Sum factor, unsigned rows) {
    Sums::for_each_column(place, [&](int j) {
      const Element value =
          Sums::Across::at(j) < place.columns ? first[Sums::Across::at(j)] : Element{};
#pragma unroll
      for (int i = 0; i < Sums::Down::kCount; ++i) {
        if ((rows >> i & 1) != 0) sums.values[i][j] += factor * static_cast<Sum>(value);
      }
    });
  }
};

/// For a kernel that is compiled once for all the dtypes that sum in `Sum`.
template <class Sum>
using AnyEpilogue =
    std::conditional_t<std::is_same_v<Sum, float>,
                       Epilogue<float, true, Scalar::kF16, Scalar::kBf16>, Epilogue<Sum>>;

/// With no more than the dtype can need.
template <Dtype kDtype, Scalar kOutput = describe(kDtype).output,
          class Sum = typename Types<kDtype>::Sum>
using EpilogueOf = std::conditional_t<
    is_fp8(kDtype), AnyEpilogue<Sum>,
    std::conditional_t<size_of(kOutput) == 2, Epilogue<Sum, false, kOutput>, Epilogue<Sum>>>;

}  // namespace gemmflops::gpu
