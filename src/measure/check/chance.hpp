// The check's own choices. They don't follow from the seed, so that no kernel can foresee them.
#pragma once

#include <random>

#include "device/reference.hpp"

namespace gemmflops {

inline std::mt19937_64& chance() {
  static std::mt19937_64 generator{std::random_device()()};
  return generator;
}

inline Index any_below(Index count) {
  return std::uniform_int_distribution<Index>(0, count - 1)(chance());
}

inline Element any_element(const Problem& problem) {
  return {any_below(problem.batch), any_below(problem.m), any_below(problem.n)};
}

}  // namespace gemmflops
