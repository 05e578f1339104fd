// Scales each row so that its largest value lies just under 2^15, and writes every value as a high
// and a low fp16 part. That keeps 22 bits, down to 2^-17 of the row's largest. Smaller values are
// only right to 2^-39 of it, which is harmless as long as all rows are flat: if three quarters of
// each lie within 2^-7 of its largest, half of any dot product's terms lie within 2^-14 of the
// largest possible, and the loss is about one fp32 rounding of their sum.
#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/types.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"
#include "kernels/cuda/split/planes.hpp"

namespace gemmflops::gpu {
namespace {

constexpr int kGroup = 8;  // Values of k that a thread takes at once: 16 bytes of each part.
constexpr int kLineValues = 32;
/// Two rows' scales must multiply to a normal fp32 number.
constexpr int kLargestExponent = 45;

/// A block takes one row that is stored along k, or 16 neighbouring rows that are not.
template <bool kKMajor>
struct Arrangement {
  static constexpr int kRows = kKMajor ? 1 : 16;
  static constexpr int kThreads = kKMajor ? 128 : 512;
  static constexpr int kThreadsPerRow = kThreads / kRows;

  // Four lanes side by side write half a line, and eight across read a whole sector.
  __device__ static int row() { return kKMajor ? 0 : static_cast<int>(threadIdx.x / 4 % kRows); }
  __device__ static int place() {
    return static_cast<int>(kKMajor ? threadIdx.x
                                    : threadIdx.x / (4 * kRows) * 4 + threadIdx.x % 4);
  }
};

template <bool kKMajor>
__device__ void read_group(float (&values)[kGroup], const float* row, const MatrixDesc& given,
                           Index first) {
  if (kKMajor && given.stride % 4 == 0 && first + kGroup <= given.depth) {
    const auto* packs = reinterpret_cast<const Pack<float, 4>*>(row + first);
    const Pack<float, 4> halves[2] = {packs[0], packs[1]};
#pragma unroll
    for (int i = 0; i < kGroup; ++i) values[i] = halves[i / 4].lanes[i % 4];
    return;
  }
#pragma unroll
  for (int i = 0; i < kGroup; ++i) {
    values[i] = first + i < given.depth ? row[(first + i) * (kKMajor ? 1 : given.stride)] : 0;
  }
}

template <bool kKMajor>
__global__ void __launch_bounds__(Arrangement<kKMajor>::kThreads, kKMajor ? 8 : 2)
    split_kernel(const float* source, MatrixDesc given, __half* planes, Index plane_pitch,
                 float* scales, unsigned* hazards) {
  using Block = Arrangement<kKMajor>;
  constexpr int kStride = Block::kThreadsPerRow * kGroup;
  __shared__ unsigned largest_bits[Block::kRows];
  __shared__ unsigned small_values[Block::kRows];

  const auto blocks_per_matrix = static_cast<unsigned>(ceil_div<Index>(given.side, Block::kRows));
  const Index matrix = blockIdx.x / blocks_per_matrix;
  const Index row = Index{blockIdx.x % blocks_per_matrix} * Block::kRows + Block::row();
  const float* values_of_row =
      source + matrix * given.lines() * given.stride + row * (kKMajor ? given.stride : 1);
  const Index depth = row < given.side ? plane_pitch / 2 : 0;
  const Index own_first = Block::place() * kGroup;
  if (Block::place() == 0) largest_bits[Block::row()] = small_values[Block::row()] = 0;
  __syncthreads();
  ptx::wait_for_previous_kernel();

  // As integers, the magnitudes order as they do as floats, with NaN on top.
  unsigned largest = 0;
  float values[kGroup];
#pragma unroll 4
  for (Index first = own_first; first < depth; first += kStride) {
    read_group<kKMajor>(values, values_of_row, given, first);
#pragma unroll
    for (const float value : values) largest = max(largest, __float_as_uint(value) & 0x7fffffffU);
  }
  atomicMax(&largest_bits[Block::row()], largest);
  __syncthreads();
  largest = largest_bits[Block::row()];

  const int exponent = largest == 0 ? 0 : static_cast<int>(largest >> 23) - 127;
  unsigned found = abs(exponent) > kLargestExponent ? kOutOfRange : 0;
  const float scale = __int_as_float((127 + 14 - exponent) << 23);
  const float small = __uint_as_float(largest) * 0x1p-7F;
  unsigned small_count = 0;
  // Backwards, as the end of the row is the part that is still in the cache.
#pragma unroll 1
  for (Index first = own_first + depth / kStride * kStride; first >= 0; first -= kStride) {
    if (first >= depth) continue;
    read_group<kKMajor>(values, values_of_row, given, first);
    Pack<__half, kGroup> high;
    Pack<__half, kGroup> low;
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      const float scaled = values[i] * scale;
      high.lanes[i] = __float2half_rn(scaled);
      low.lanes[i] = __float2half_rn(scaled - __half2float(high.lanes[i]));
      if (values[i] != 0 && fabsf(scaled) < 0x1p-3F) found |= kLostBits;
      if (first + i < given.depth && fabsf(values[i]) < small) ++small_count;
    }
    __half* line = planes + (matrix * given.side + row) * plane_pitch +
                   first / kLineValues * 2 * kLineValues + first % kLineValues;
    *reinterpret_cast<Pack<__half, kGroup>*>(line) = high;
    *reinterpret_cast<Pack<__half, kGroup>*>(line + kLineValues) = low;
  }
  if (small_count > 0) atomicAdd(&small_values[Block::row()], small_count);
  __syncthreads();

  if (Block::place() == 0 && row < given.side) {
    scales[matrix * given.side + row] = 1 / scale;
    if (small_values[Block::row()] > given.depth / 4) found |= kPeakedRow;
  }
  if (found != 0 && (found & ~*static_cast<volatile unsigned*>(hazards)) != 0)
    atomicOr(hazards, found);
}

}  // namespace

SplitPlanes::SplitPlanes(const MatrixDesc& given, Device& device)
    : given_(given),
      planes_(planes_of(given)),
      data_(device.allocate(planes_.matrix_bytes() * given.batch)),
      scales_(device.allocate(given.side * given.batch * Index{sizeof(float)})) {}

void SplitPlanes::run(const void* given, unsigned* hazards, void* stream) const {
  const auto start = [&](auto kernel, auto block) {
    const unsigned blocks =
        flat_grid(given_.batch * ceil_div<Index>(given_.side, decltype(block)::kRows));
    launch(kernel, {blocks, decltype(block)::kThreads, 0, true}, stream,
           static_cast<const float*>(given), given_, reinterpret_cast<__half*>(data_.get()),
           planes_.depth, reinterpret_cast<float*>(scales_.get()), hazards);
  };
  if (given_.k_major) return start(split_kernel<true>, Arrangement<true>{});
  start(split_kernel<false>, Arrangement<false>{});
}

}  // namespace gemmflops::gpu
