// The functions whose digits `precision` compares, and the routes by which each is computed.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "device/device.hpp"

namespace gemmflops {

enum class Function : std::uint8_t { kSqrt, kRsqrt, kExp, kLog, kDiv, kFma, kMulAdd };

inline constexpr std::array<std::string_view, 7> kFunctionNames{"sqrt", "rsqrt", "exp",    "log",
                                                                "div",  "fma",   "mul-add"};

constexpr std::size_t operand_count(Function function) {
  return function < Function::kDiv ? 1 : function == Function::kDiv ? 2 : 3;
}

/// `kFast` is float through the GPU's fast intrinsics. On the CPU it is plain float.
enum class Precision : std::uint8_t { kFloat, kDouble, kFast };

inline constexpr std::array<std::string_view, 3> kPrecisionNames{"float", "double", "fast"};

constexpr bool has_fast_form(Function function) { return function <= Function::kDiv; }

/// Values of the route's type, which a double holds exactly.
struct Arguments {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// Only a build with CUDA has it.
std::vector<double> evaluate_on_gpu(Device& gpu, Function function, Precision precision,
                                    std::span<const Arguments> inputs);

}  // namespace gemmflops
