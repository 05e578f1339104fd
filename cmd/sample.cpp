// Random shapes of six kinds, with sides that cuBLAS likes: a test that no kernel was tuned for.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "cmd/commands.hpp"
#include "core/values.hpp"
#include "util/json.hpp"

namespace gemmflops {
namespace {

struct Range {
  double least, most;
};

struct Kind {
  const char* name;
  Range m, n, k, batch;
  /// Those that its sides may be rounded to.
  std::vector<Index> multiples;
  /// Rows are tokens, of any count, and A is never transposed.
  bool is_decoding = false;
};

std::vector<Kind> kinds() {
  const std::vector<Index> coarse{16, 64, 128};
  const std::vector<Index> fine{16, 32};
  return {{"large", {1024, 12288}, {1024, 12288}, {1024, 8192}, {1, 1}, coarse},
          {"middling", {256, 3072}, {256, 3072}, {256, 8192}, {1, 1}, coarse},
          {"decode", {1, 128}, {1024, 32768}, {1024, 16384}, {1, 1}, coarse, true},
          {"deep", {64, 1024}, {64, 1024}, {8192, 131072}, {1, 1}, coarse},
          {"shallow", {2048, 65536}, {128, 8192}, {32, 256}, {1, 1}, fine},
          {"batched", {32, 1024}, {32, 1024}, {32, 1024}, {8, 256}, fine}};
}

constexpr auto kCasesOfAKind = std::to_array<std::pair<Dtype, int>>({{Dtype::kBf16, 16},
                                                                     {Dtype::kFp8, 6},
                                                                     {Dtype::kInt8, 4},
                                                                     {Dtype::kTf32, 4},
                                                                     {Dtype::kFp32, 8},
                                                                     {Dtype::kFp64, 6}});

/// The engine's numbers are the same with every library, which its distributions' are not.
Json draw_case(const Kind& kind, Dtype dtype, std::mt19937& random) {
  const Index multiple = kind.multiples.at(random() % kind.multiples.size());
  const auto side = [&](Range range, Index step) {
    const double unit = std::ldexp(static_cast<double>(random()), -32);
    const double value = range.least * std::pow(range.most / range.least, unit);
    return std::max<Index>(std::llround(value / real(step)), 1) * step;
  };
  // cuBLAS takes 8-bit types in one layout.
  const bool is_8_bit = size_of(describe(dtype).input) == 1;
  return {{"label", kind.name},
          {"dtype", name_of(dtype)},
          {"layout", is_8_bit ? "nt" : kLayoutNames.at(random() % (kind.is_decoding ? 2 : 3))},
          {"m", side(kind.m, kind.is_decoding ? 1 : multiple)},
          {"n", side(kind.n, multiple)},
          {"k", side(kind.k, multiple)},
          {"batch", side(kind.batch, 1)}};
}

}  // namespace

int sample_command(const SampleFlags& flags, Console& console) {
  std::mt19937 random(flags.seed ? parse_flag("seed", *flags.seed, parse_seed) : kDefaultSeed);
  Json cases = Json::array();
  for (const auto& [dtype, count] : kCasesOfAKind) {
    for (const Kind& kind : kinds()) {
      for (int i = 0; i < count; ++i) cases.push_back(draw_case(kind, dtype, random));
    }
  }
  std::string csv = "label,dtype,layout,m,n,k,batch\n";
  for (const Json& entry : cases) {
    for (const Json& value : entry)
      csv += (value.is_string() ? value.get<std::string>() : value.dump()) + ',';
    csv.back() = '\n';
  }
  console.result(flags.json ? json_text({{"cases", cases}}) + '\n' : csv);
  return kExitOk;
}

}  // namespace gemmflops
