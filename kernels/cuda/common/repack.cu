// Two copies at memory speed: one pads misaligned lines, and one transposes. Both fill the padding
// with zeros, so that a kernel may read whole chunks of 16 bytes.
#include <array>
#include <bit>

#include "kernels/cuda/common/launch.cuh"
#include "kernels/cuda/common/repack.hpp"
#include "kernels/cuda/common/types.cuh"
#include "kernels/cuda/ptx/dependent_launch.cuh"

namespace gemmflops::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kChunksEach = 4;

/// Up to four bytes from any address, without reading past `end`.
__device__ std::uint32_t read_bytewise(const unsigned char* source, Index at, Index end) {
  std::uint32_t word = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) word |= at + i < end ? std::uint32_t{source[at + i]} << 8 * i : 0;
  return word;
}

/// Sixteen bytes from any address, cut out of the two aligned loads that hold them.
__device__ uint4 read_chunk(const unsigned char* source, Index at, Index end) {
  const Index aligned = at & ~Index{15};
  if (aligned + 32 > end) {
    return {read_bytewise(source, at, end), read_bytewise(source, at + 4, end),
            read_bytewise(source, at + 8, end), read_bytewise(source, at + 12, end)};
  }
  const uint4 low = *reinterpret_cast<const uint4*>(source + aligned);
  const uint4 high = *reinterpret_cast<const uint4*>(source + aligned + 16);
  std::uint32_t words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
  // Constant indices keep the words in registers.
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = (at & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5; ++i) words[i] = (at & 4) != 0 ? words[i + 1] : words[i];
  const auto bits = static_cast<unsigned>(at & 3) * 8;
  return {__funnelshift_r(words[0], words[1], bits), __funnelshift_r(words[1], words[2], bits),
          __funnelshift_r(words[2], words[3], bits), __funnelshift_r(words[3], words[4], bits)};
}

__device__ uint4 first_bytes(uint4 chunk, Index count) {
  const auto bits = static_cast<int>(max(Index{0}, min(Index{16}, count))) * 8;
  const auto mask = [&](int word) { return __funnelshift_lc(~0U, 0, max(bits - 32 * word, 0)); };
  return {chunk.x & mask(0), chunk.y & mask(1), chunk.z & mask(2), chunk.w & mask(3)};
}

__global__ void __launch_bounds__(kThreads)
    pad_kernel(const unsigned char* source, uint4* target, Index lines, Index line_bytes,
               Index pitch_bytes, Index chunks_per_line) {
  const Index first = Index{blockIdx.x} * kThreads * kChunksEach + threadIdx.x;
  ptx::wait_for_previous_kernel();
  uint4 chunks[kChunksEach];
#pragma unroll
  for (int i = 0; i < kChunksEach; ++i) {
    const Index chunk = first + i * kThreads;
    const Index along = chunk % chunks_per_line * 16;
    chunks[i] = first_bytes(
        read_chunk(source, chunk / chunks_per_line * pitch_bytes + along, lines * pitch_bytes),
        line_bytes - along);
  }
#pragma unroll
  for (int i = 0; i < kChunksEach; ++i) {
    if (first + i * kThreads < lines * chunks_per_line) target[first + i * kThreads] = chunks[i];
  }
}

__device__ void transpose_bytes(std::uint32_t (&words)[4]) {
  const std::uint32_t low01 = __byte_perm(words[0], words[1], 0x5140);
  const std::uint32_t low23 = __byte_perm(words[2], words[3], 0x5140);
  const std::uint32_t high01 = __byte_perm(words[0], words[1], 0x7362);
  const std::uint32_t high23 = __byte_perm(words[2], words[3], 0x7362);
  words[0] = __byte_perm(low01, low23, 0x5410);
  words[1] = __byte_perm(low01, low23, 0x7632);
  words[2] = __byte_perm(high01, high23, 0x5410);
  words[3] = __byte_perm(high01, high23, 0x7632);
}

__device__ void transpose_halves(std::uint32_t (&words)[2]) {
  const std::uint32_t low = __byte_perm(words[0], words[1], 0x5410);
  words[1] = __byte_perm(words[0], words[1], 0x7632);
  words[0] = low;
}

/// A block turns a square of 32 × 32 cells. A cell is one word wide, and `kPerWord` lines high.
template <int kPerWord, class Word = std::uint32_t>
__global__ void __launch_bounds__(kThreads)
    transpose_kernel(const unsigned char* source, unsigned char* target, MatrixDesc given,
                     MatrixDesc packed) {
  constexpr int kSide = 32 * kPerWord;
  constexpr int kWarps = kThreads / 32;
  __shared__ Word cells[kPerWord][32][33];

  const auto across = static_cast<unsigned>(ceil_div<Index>(given.side, kSide));
  const auto down = static_cast<unsigned>(ceil_div<Index>(given.depth, kSide));
  const Index first_row = Index{blockIdx.x % across} * kSide;
  const Index first_depth = Index{blockIdx.x / across % down} * kSide;
  const Index matrix = blockIdx.x / across / down;
  const unsigned lane = threadIdx.x % 32;
  const unsigned warp = threadIdx.x / 32;
  ptx::wait_for_previous_kernel();

  const Index along = first_row * given.element_bytes() + lane * Index{sizeof(Word)};
  Word words[32 / kWarps][kPerWord] = {};
#pragma unroll
  for (int i = 0; i < 32 / kWarps * kPerWord; ++i) {
    const Index depth = first_depth + (warp + i / kPerWord * kWarps) * kPerWord + i % kPerWord;
    if (depth >= given.depth || along >= given.pitch_bytes()) continue;
    const unsigned char* line =
        source + matrix * given.matrix_bytes() + depth * given.pitch_bytes();
    words[i / kPerWord][i % kPerWord] = given.pitch_bytes() % 4 == 0
                                            ? *reinterpret_cast<const Word*>(line + along)
                                            : read_bytewise(line, along, given.pitch_bytes());
  }
#pragma unroll
  for (int i = 0; i < 32 / kWarps; ++i) {
    if constexpr (kPerWord == 4) transpose_bytes(words[i]);
    if constexpr (kPerWord == 2) transpose_halves(words[i]);
#pragma unroll
    for (int j = 0; j < kPerWord; ++j) cells[j][lane][warp + i * kWarps] = words[i][j];
  }
  __syncthreads();

  const Index offset = first_depth * given.element_bytes() + lane * Index{sizeof(Word)};
#pragma unroll
  for (int i = 0; i < kSide / kWarps; ++i) {
    const unsigned within = warp + i * kWarps;
    const Index row = first_row + within;
    if (row >= packed.side || offset >= packed.pitch_bytes()) continue;
    *reinterpret_cast<Word*>(target + matrix * packed.matrix_bytes() + row * packed.pitch_bytes() +
                             offset) = cells[within % kPerWord][within / kPerWord][lane];
  }
}

/// One operand's copy, if it has one.
class Repack {
 public:
  Repack(const MatrixDesc& given, const KernelInput& packed, Device& device)
      : given_(given), packed_(packed), pdl_(has_pdl(device.info())) {
    if (packed.is_copy) scratch_ = device.allocate(packed.matrix_bytes() * packed.batch);
  }

  [[nodiscard]] std::string describe(const char* name) const {
    if (!scratch_) return "";
    return std::string(given_.k_major == packed_.k_major ? " pad-" : " transpose-") + name;
  }

  /// Queues the copy, and returns where the operand then is.
  const void* run(const void* given, void* stream) const {
    if (!scratch_) return given;
    const auto* source = static_cast<const unsigned char*>(given);
    given_.k_major == packed_.k_major ? pad(source, stream) : transpose(source, stream);
    return scratch_.get();
  }

 private:
  void pad(const unsigned char* source, void* stream) const {
    const Index lines = given_.lines() * given_.batch;
    const Index chunks_per_line = packed_.pitch_bytes() / 16;
    const unsigned blocks =
        flat_grid(ceil_div<Index>(lines * chunks_per_line, kThreads * kChunksEach));
    launch(pad_kernel, {blocks, kThreads, 0, pdl_}, stream, source,
           reinterpret_cast<uint4*>(scratch_.get()), lines,
           given_.line_length() * given_.element_bytes(), given_.pitch_bytes(), chunks_per_line);
  }

  void transpose(const unsigned char* source, void* stream) const {
    constexpr std::array kBySize{transpose_kernel<4>, transpose_kernel<2>, transpose_kernel<1>,
                                 transpose_kernel<1, std::uint64_t>};
    const Index size = given_.element_bytes();
    const Index side = 128 / std::min<Index>(size, 4);
    const unsigned blocks =
        flat_grid(given_.batch * ceil_div(given_.side, side) * ceil_div(given_.depth, side));
    launch(kBySize.at(std::countr_zero(static_cast<unsigned>(size))), {blocks, kThreads, 0, pdl_},
           stream, source, reinterpret_cast<unsigned char*>(scratch_.get()), given_, packed_);
  }

  MatrixDesc given_;
  MatrixDesc packed_;
  Buffer scratch_;
  bool pdl_;
};

}  // namespace

Launcher with_repacking(Launcher launcher, const Problem& problem, const KernelInputs& inputs,
                        Device& device) {
  const Repack a(problem.a(), inputs.a, device);
  const Repack b(problem.b(), inputs.b, device);
  launcher.variant += a.describe("A") + b.describe("B");
  launcher.launch = [a, b, multiply = launcher.launch](Operands operands, void* stream) {
    operands.a = a.run(operands.a, stream);
    operands.b = b.run(operands.b, stream);
    multiply(operands, stream);
  };
  return launcher;
}

}  // namespace gemmflops::gpu
