// Inputs are made several times for each row, which for a skinny product takes far longer than
// timing it. So the usual kind, dense and normal, has a loop that the compiler can vectorise.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "device/cpu/cpu_device.hpp"
#include "device/cpu/vectors.hpp"

namespace gemmflops {
namespace {

constexpr Index kRun = 1024;

/// For x = 2^e·m, with m between √½ and √2: log m = 2·atanh((m − 1)/(m + 1)), by its series.
float log_by_series(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  const int e = (bits - std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const auto m = std::bit_cast<float>(bits - e * (1 << 23));
  const float s = (m - 1) / (m + 1);
  const float s2 = s * s;
  return static_cast<float>(e) * std::numbers::ln2_v<float> +
         s * (2 + s2 * (2.F / 3 + s2 * (2.F / 5 + s2 * (2.F / 7))));
}

/// cos(2π·turns), as the sine of an angle within ±π/2.
float cos_by_series(float turns) {
  const float x = (std::abs(turns - 0.5F) - 0.25F) * 2 * std::numbers::pi_v<float>;
  float series = 1;
  for (const float factor : {1.F / 110, 1.F / 72, 1.F / 42, 1.F / 20, 1.F / 6})
    series = 1 - x * x * factor * series;
  return x * series;
}

/// What `draw` gives, to fp32's precision, with no call and no conversion of a 64-bit integer.
double draw_normal(std::uint64_t bits) {
  const auto fraction = [bits](int shift) {
    return static_cast<float>(static_cast<std::int32_t>(bits >> shift) & 0xffffff) * 0x1p-24F;
  };
  const float radius = std::sqrt(-2 * log_by_series(fraction(0) + 0x1p-24F));
  return static_cast<double>(radius * cos_by_series(fraction(24))) *
         (1 + static_cast<std::int32_t>(bits >> 33) * 0x1p-51);
}

template <class T>
bool refill_run(const FillJob& job, Index copy, Index first, Index count) {
  if (std::is_integral_v<T> || job.content != FillJob::kData || job.fill != Fill::kNormal ||
      job.line_stride > 0) {
    bool changed = false;
    for (Index i = 0; i < count; ++i) changed |= refill_element<T>(job, copy, first + i);
    return changed;
  }
  const Index start = copy * job.stride_elements + first;
  const std::uint64_t key = job.key + static_cast<std::uint64_t>(start);
  const double magnitude = job.magnitude;
  const auto size = static_cast<std::size_t>(count);
  std::array<T, kRun> values;
  with_widest_vectors([&](auto /*bytes*/) {
    for (std::size_t i = 0; i < size; ++i)
      values[i] = static_cast<T>(draw_normal(scramble(key + i)) * magnitude);
  });
  const std::span made = std::as_bytes(std::span(values).first(size));
  std::byte* const stored = static_cast<std::byte*>(job.first) + start * Index{sizeof(T)};
  const bool changed = std::memcmp(stored, made.data(), made.size()) != 0;
  if (changed) std::ranges::copy(made, stored);
  return changed;
}

}  // namespace

bool CpuDevice::fill(const FillJob& job) {
  return visit_scalar(job.scalar, [&]<class T>(T) {
    bool changed = false;
#pragma omp parallel for collapse(2) reduction(| : changed)
    for (Index copy = 0; copy < job.copies; ++copy) {
      for (Index first = 0; first < job.elements; first += kRun)
        changed |= refill_run<T>(job, copy, first, std::min(kRun, job.elements - first));
    }
    return changed;
  });
}

}  // namespace gemmflops
