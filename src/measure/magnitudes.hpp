// How large each input's values are: so that every part of the product shows in its result.
#pragma once

#include "core/case.hpp"

namespace gemmflops {

struct Distribution {
  double mean;
  double rms;
  double largest;
};

/// Of a fill's values, before they are multiplied by a magnitude.
Distribution distribution_of(Fill fill, Dtype dtype);

struct Magnitudes {
  Magnitudes(const Problem& problem, Fill fill);

  // Powers of two. They are 1 except before GELU, which for large sums is ReLU.
  double a = 1;
  double b = 1;
  double c0 = 1;
  /// Gives the bias the RMS of the product.
  double bias = 0;

  /// Scales are log-uniform: `scale` times 2^±`scale_octaves`.
  double scale = 1;
  double scale_octaves = 0;
  /// Of A's scale times B's.
  double scales_rms = 1;
  double least_scales = 1;
  double largest_scales = 1;

  /// Of alpha·scales·A·B.
  double product_rms = 0;
};

}  // namespace gemmflops
