// Made-up rows and texts, for what needs no device.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "results/formats.hpp"
#include "util/errors.hpp"

namespace gemmflops::test {

/// An ok row of fp32 1024×2048×512 in 0.05 ms.
Row measured_row(const char* kernel = "tuned");

std::string written(const std::vector<Row>& rows, Format format);

/// With a few bytes changed, added or taken out.
std::string mutated(std::string text, std::mt19937& random);

/// The message of the BadInput that `work` throws.
template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace gemmflops::test
