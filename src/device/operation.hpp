#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace gemmflops {

/// What a bare loop of arithmetic repeats.
enum class Operation : std::uint8_t { kAdd, kMultiply, kMultiplyAdd };

inline constexpr std::array kOperations{std::pair{Operation::kAdd, "add"},
                                        std::pair{Operation::kMultiply, "multiply"},
                                        std::pair{Operation::kMultiplyAdd, "multiply-add"}};

constexpr int flop_of(Operation operation) { return operation == Operation::kMultiplyAdd ? 2 : 1; }

}  // namespace gemmflops
