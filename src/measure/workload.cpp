#include "measure/workload.hpp"

#include <algorithm>

#include "util/errors.hpp"

namespace gemmflops {
namespace {

/// Copies don't take the last of the memory, which kernels may want for scratch.
constexpr double kLeftForScratchBytes = 1 << 30;

/// In every type, these bytes make a small finite number. Unlike a NaN, it changes when a kernel
/// adds to it, and unlike zero, when a kernel clears or scales it.
constexpr std::uint8_t kMarkByte = 0x05;

}  // namespace

Workload::Workload(Device& device, const Case& job)
    : device_(device), problem_(job.problem), seed_(job.seed) {
  const Index free = device.free_bytes();
  const double spare = static_cast<double>(free) - problem_.total_bytes();
  if (spare < 0) throw OutOfMemory("the case " + memory_shortfall(problem_.total_bytes(), free));
  const DeviceInfo& info = device.info();
  rotation_ = plan_rotation(job, info.cache_bytes, spare - kLeftForScratchBytes,
                            gpu_peak(info, problem_.dtype).gflops);

  a_ = allocate_input(problem_.a());
  b_ = allocate_input(problem_.b());
  if (problem_.beta != 0) c0_ = allocate_input(problem_.c());
  c_.scalar = problem_.c().scalar;
  c_.bytes = static_cast<Index>(problem_.c().bytes());
  c_.stride = round_up(c_.bytes, kAlignment) + kGuardBytes;
  c_.memory = device.allocate(kGuardBytes + c_.stride * rotation_.output_copies);
}

// The last copy ends where the allocation does, so that compute-sanitizer sees a read past it.
Workload::Copies Workload::allocate_input(const MatrixDesc& matrix) const {
  const auto size = static_cast<Index>(matrix.bytes());
  const Index stride = round_up(size, kAlignment);
  return {device_.allocate(stride * (rotation_.input_copies - 1) + size), matrix.scalar, size,
          stride};
}

std::vector<Operands> Workload::operands(int launches) const {
  std::vector<Operands> all;
  for (int launch = 0; launch < launches; ++launch) {
    const auto input = [&](const Copies& copies) {
      return copies.memory.get() + copies.stride * rotation_.input_of(launch);
    };
    all.push_back(
        {input(a_), input(b_), input(c0_),
         c_.memory.get() + kGuardBytes + c_.stride * rotation_.output_of(launch, launches)});
  }
  return all;
}

std::vector<Operands> Workload::lasting_operands(int launches) const {
  const std::vector<Operands> all = operands(launches);
  std::vector<Operands> lasting(
      static_cast<std::size_t>(std::min(launches, rotation_.output_copies)));
  for (int launch = 0; launch < launches; ++launch) {
    lasting.begin()[rotation_.output_of(launch, launches)] = all.begin()[launch];
  }
  return lasting;
}

void Workload::fill_inputs(Fill fill, std::uint64_t generation, int launches) {
  fills_.clear();
  std::uint64_t key = scramble(scramble(seed_) + generation);
  for (const Copies* copies : {&a_, &b_, &c0_}) {
    if (!copies->memory) continue;
    const Index size = size_of(copies->scalar);
    key = scramble(key);
    fills_.push_back({copies->memory.get(), copies->scalar, copies->bytes / size,
                      copies->stride / size, std::min(launches, rotation_.input_copies), fill,
                      key});
  }
  restore_inputs();
}

void Workload::extend_inputs(int launches) {
  const Index copies = std::min(launches, rotation_.input_copies);
  if (fills_.empty() || copies <= fills_.front().copies) return;
  for (FillJob& job : fills_) job.copies = copies;
  restore_inputs();
}

bool Workload::restore_inputs() {
  bool changed = false;
  for (const FillJob& job : fills_) changed |= device_.fill(job);
  return changed;
}

void Workload::change_input(std::size_t input, int launch, std::uint64_t key) {
  FillJob job = fills_.at(input % fills_.size());
  job.first = static_cast<std::byte*>(job.first) +
              job.stride_elements * size_of(job.scalar) * rotation_.input_of(launch);
  job.copies = 1;
  job.key = key;
  device_.queue_fill(job);
}

void Workload::poison_outputs(int launches) {
  const std::vector<Operands> outputs = lasting_operands(launches);
  device_.set_bytes(c_.memory.get(), kGuardBytes + c_.stride * std::ssize(outputs), kMarkByte);
  for (const Operands& output : outputs)
    device_.set_bytes(output.c, c_.bytes, poison_byte(c_.scalar));
}

std::byte* Workload::address_of(void* c, const Element& element) const {
  return static_cast<std::byte*>(c) +
         problem_.c_index(element.matrix, element.row, element.column) * size_of(c_.scalar);
}

void Workload::spoil(void* c, const Element& element) {
  device_.set_bytes(address_of(c, element), size_of(c_.scalar), kMarkByte);
}

bool Workload::is_spoiled(void* c, const Element& element) const {
  return std::ranges::all_of(device_.read_bytes(address_of(c, element), size_of(c_.scalar)),
                             [](std::uint8_t byte) { return byte == kMarkByte; });
}

std::uint64_t Workload::fingerprint_outputs(int launches) const {
  const std::vector<Operands> all = operands(launches);
  const std::uint64_t first = fingerprint_output(all.front().c);
  return all.back().c == all.front().c ? first : scramble(first) + fingerprint_output(all.back().c);
}

std::optional<Index> Workload::find_stray_write(const void* c) const {
  const auto* first = static_cast<const std::byte*>(c);
  const std::vector<std::uint8_t> after = device_.read_bytes(first + c_.bytes, kGuardBytes);
  const std::vector<std::uint8_t> before = device_.read_bytes(first - kGuardBytes, kGuardBytes);
  for (Index distance = 1; distance <= kGuardBytes; ++distance) {
    if (after.begin()[distance - 1] != kMarkByte) return distance;
    if (before.end()[-distance] != kMarkByte) return -distance;
  }
  return std::nullopt;
}

}  // namespace gemmflops
