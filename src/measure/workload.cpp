#include "measure/workload.hpp"

#include <algorithm>
#include <cstring>

#include "core/routing.hpp"
#include "measure/magnitudes.hpp"
#include "util/errors.hpp"

namespace gemmflops {
namespace {

/// Copies don't take the last of the memory, which kernels may want for scratch.
constexpr double kLeftForScratchBytes = 1 << 30;

MatrixDesc as_matrix(const ScaleDesc& scales) {
  return {Scalar::kF32, 1, scales.matrix_stride, scales.matrices, true, scales.matrix_stride};
}

}  // namespace

Workload::Workload(Device& device, const Case& job)
    : device_(device), problem_(job.problem), seed_(job.seed), offsets_(expert_offsets(problem_)) {
  const Index free = device.free_bytes();
  const double spare = static_cast<double>(free) - problem_.total_bytes();
  if (spare < 0) throw OutOfMemory("the case " + memory_shortfall(problem_.total_bytes(), free));
  const DeviceInfo& info = device.info();
  rotation_ = plan_rotation(job, info.cache_bytes, spare - kLeftForScratchBytes,
                            gpu_peak(info, problem_.dtype).gflops);
  if (info.kind == DeviceKind::kGpu)
    rotation_ = cool_each_input(rotation_, job, info.cache_bytes, spare - kLeftForScratchBytes);

  const Traffic traffic(problem_);
  a_ = allocate_input(problem_.a(), traffic.a);
  b_ = allocate_input(problem_.b(), traffic.b);
  if (problem_.beta != 0) c0_ = allocate_input(problem_.c(), traffic.c0);
  bias_ = allocate_input(problem_.bias(), traffic.bias);
  a_scales_ = allocate_input(as_matrix(problem_.a_scales()), traffic.a_scales);
  b_scales_ = allocate_input(as_matrix(problem_.b_scales()), traffic.b_scales);
  const Index offsets = std::ssize(offsets_);
  if (problem_.experts > 1)
    offset_copies_ =
        allocate_input({Scalar::kI32, 1, offsets, 1, true, offsets}, real(4 * offsets));
  c_.matrix = problem_.c();
  c_.bytes = static_cast<Index>(problem_.c().bytes());
  c_.stride = round_up(c_.bytes, kAlignment) + kGuardBytes;
  c_.memory = device.allocate(kGuardBytes + c_.stride * rotation_.output_copies);
}

// The last copy ends where the allocation does, so that compute-sanitizer sees a read past it.
Workload::Copies Workload::allocate_input(const MatrixDesc& matrix, double read_bytes) const {
  const auto size = static_cast<Index>(matrix.bytes());
  if (size == 0) return {};
  const Index stride = round_up(size, kAlignment);
  const int count = rotation_.copies_of(read_bytes);
  return {device_.allocate(stride * (count - 1) + size), matrix, size, stride, count};
}

std::vector<Operands> Workload::operands(int launches) const {
  std::vector<Operands> all;
  for (int launch = 0; launch < launches; ++launch) {
    const auto input = [&](const Copies& copies) { return copies.of_launch(launch); };
    all.push_back(
        {input(a_), input(b_), input(c0_),
         c_.memory.get() + kGuardBytes + c_.stride * rotation_.output_of(launch, launches),
         input(bias_), reinterpret_cast<const float*>(input(a_scales_)),
         reinterpret_cast<const float*>(input(b_scales_)),
         reinterpret_cast<const std::int32_t*>(input(offset_copies_))});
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

FillJob Workload::Copies::fill_job(int copies) const {
  const Index size = matrix.element_bytes();
  FillJob job{memory.get(), matrix.scalar, bytes / size, stride / size, copies};
  if (matrix.has_gaps()) {
    job.line_length = matrix.line_length();
    job.line_stride = matrix.stride;
  }
  return job;
}

void Workload::fill_inputs(Fill fill, std::uint64_t generation, int launches) {
  fills_.clear();
  filled_launches_ = launches;
  const Magnitudes sizes(problem_, fill);
  std::uint64_t key = scramble(scramble(seed_) + generation);
  const auto add = [&](const Copies& copies, double magnitude, FillJob::Content content) {
    if (!copies.memory) return;
    FillJob& job =
        fills_.emplace_back(&copies, copies.fill_job(std::min(launches, copies.count))).second;
    job.fill = fill;
    job.key = key = scramble(key);
    job.magnitude = magnitude;
    job.content = content;
    job.octaves = static_cast<float>(sizes.scale_octaves);
  };
  add(a_, sizes.a, FillJob::kData);
  add(b_, sizes.b, FillJob::kData);
  add(c0_, sizes.c0, FillJob::kData);
  add(bias_, sizes.bias, FillJob::kData);
  add(a_scales_, sizes.scale, FillJob::kScales);
  add(b_scales_, sizes.scale, FillJob::kScales);
  restore_inputs();
}

void Workload::extend_inputs(int launches) {
  launches = std::min(launches, rotation_.copies_of(0));
  if (fills_.empty() || launches <= filled_launches_) return;
  filled_launches_ = launches;
  for (auto& [copies, job] : fills_) job.copies = std::min(launches, copies->count);
  restore_inputs();
}

bool Workload::restore_inputs() {
  bool changed = false;
  for (const auto& [copies, job] : fills_) changed |= device_.fill(job);
  return restore_offsets() || changed;
}

// They stay the same in every generation, as the time depends on them.
bool Workload::restore_offsets() {
  if (!offset_copies_.memory || fills_.empty()) return false;
  const int copies = std::min(filled_launches_, offset_copies_.count);
  const Index bytes = offset_copies_.stride * (copies - 1) + offset_copies_.bytes;
  std::vector<std::uint8_t> wanted(static_cast<std::size_t>(bytes));
  for (Index at = 0; at < bytes; at += offset_copies_.stride)
    std::memcpy(wanted.data() + at, offsets_.data(), std::span(offsets_).size_bytes());
  if (device_.read_bytes(offset_copies_.memory.get(), bytes) == wanted) return false;
  device_.write_bytes(offset_copies_.memory.get(), wanted);
  return true;
}

void Workload::change_input(std::size_t input, int launch, std::uint64_t key) {
  auto [copies, job] = fills_.at(input % fills_.size());
  job.first = copies->of_launch(launch);
  job.copies = 1;
  job.key = key;
  device_.queue_fill(job);
}

void Workload::poison_outputs(int launches) {
  const std::vector<Operands> outputs = lasting_operands(launches);
  device_.set_bytes(c_.memory.get(), kGuardBytes + c_.stride * std::ssize(outputs), kMarkByte);
  if (c_.matrix.has_gaps()) {
    FillJob blank = c_.fill_job(static_cast<int>(outputs.size()));
    blank.first = outputs.front().c;
    blank.content = FillJob::kBlank;
    device_.fill(blank);
    return;
  }
  for (const Operands& output : outputs)
    device_.set_bytes(output.c, c_.bytes, poison_byte(c_.matrix.scalar));
}

std::byte* Workload::address_of(void* c, const Element& element) const {
  return static_cast<std::byte*>(c) +
         problem_.c_index(element.matrix, element.row, element.column) * c_.matrix.element_bytes();
}

void Workload::spoil(void* c, const Element& element) {
  device_.set_bytes(address_of(c, element), c_.matrix.element_bytes(), kMarkByte);
}

bool Workload::is_spoiled(void* c, const Element& element) const {
  return std::ranges::all_of(device_.read_bytes(address_of(c, element), c_.matrix.element_bytes()),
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
