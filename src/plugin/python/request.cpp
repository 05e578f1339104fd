#include "plugin/python/request.hpp"

#include <array>

#include "core/case.hpp"

namespace gemmflops {
namespace {

/// As NumPy and PyTorch both spell them, in the order of Scalar.
constexpr std::array kElements{"float64",       "float32", "float32", "float16",    "bfloat16",
                               "float8_e4m3fn", "int8",    "int32",   "float8_e5m2"};

struct Dimension {
  Index size;
  Index stride;
};

/// It has a dimension for its matrices only if there are several.
Json view(Scalar scalar, Dimension matrices, std::vector<Dimension> dimensions) {
  if (matrices.size > 1) dimensions.insert(dimensions.begin(), matrices);
  Json view{{"element", kElements.at(static_cast<std::size_t>(scalar))},
            {"element_bytes", size_of(scalar)}};
  for (const auto& [size, stride] : dimensions) {
    view["shape"].push_back(size);
    view["strides"].push_back(stride);
  }
  return view;
}

Json matrix_view(const MatrixDesc& matrix, bool depth_first) {
  const Dimension side{matrix.side, matrix.k_major ? matrix.stride : 1};
  const Dimension depth{matrix.depth, matrix.k_major ? 1 : matrix.stride};
  return view(matrix.scalar, {matrix.batch, matrix.lines() * matrix.stride},
              {depth_first ? depth : side, depth_first ? side : depth});
}

/// Turned as its matrix is, with a size of 1 where one scale serves a whole dimension.
Json scales_view(const ScaleDesc& scales, const MatrixDesc& matrix, bool depth_first) {
  const auto along = [](Index extent, Index block, Index stride) {
    return stride == 0 ? Dimension{1, 1} : Dimension{ceil_div(extent, block), stride};
  };
  const Dimension side = along(matrix.side, scales.side_block, scales.side_stride);
  const Dimension depth = along(matrix.depth, kScaleBlock, scales.depth_stride);
  return view(Scalar::kF32, {scales.matrices, scales.matrix_stride},
              {depth_first ? depth : side, depth_first ? side : depth});
}

}  // namespace

Support python_support() {
  using enum Feature;
  return {Support::everything().dtypes,
          {kTransposes, kBatch, kAlphaBeta, kEpilogue, kOutputType, kScales, kStrides, kExperts}};
}

Json python_request(const Problem& problem) {
  Json views{{"a", matrix_view(problem.a(), false)},
             {"b", matrix_view(problem.b(), true)},
             {"c", matrix_view(problem.c(), false)}};
  Json needs = Json::array();
  const auto add = [&](const char* operand, Json its_view) {
    views[operand] = std::move(its_view);
    needs.push_back(operand);
  };
  if (problem.batch > 1) needs.push_back("batch");
  if (problem.alpha != 1) needs.push_back("alpha");
  if (problem.beta != 0) {
    needs.push_back("beta");
    add("c0", matrix_view(problem.c(), false));
  }
  if (problem.epilogue.bias)
    add("bias", view(problem.bias().scalar, {problem.experts, problem.n}, {{problem.n, 1}}));
  if (problem.epilogue.activation != Activation::kNone) needs.push_back("activation");
  if (problem.scale != Scale::kNone) {
    add("a_scales", scales_view(problem.a_scales(), problem.a(), false));
    add("b_scales", scales_view(problem.b_scales(), problem.b(), true));
  }
  if (problem.experts > 1)
    add("expert_offsets", view(Scalar::kI32, {1, 0}, {{problem.experts + 1, 1}}));

  const std::array<Json, 3> activations{nullptr, "relu", "gelu"};
  const Json asked{
      {"m", problem.m},
      {"n", problem.n},
      {"k", problem.k},
      {"batch", problem.batch},
      {"dtype", describe(problem.dtype).name},
      {"layout", name_of(problem.layout)},
      {"alpha", problem.alpha},
      {"beta", problem.beta},
      {"has_bias", problem.epilogue.bias},
      {"activation", activations.at(static_cast<std::size_t>(problem.epilogue.activation))},
      {"out_dtype", name_of(problem.c().scalar)},
      {"scale", name_of(problem.scale)},
      {"lda", problem.a_stride()},
      {"ldb", problem.b_stride()},
      {"ldc", problem.c_stride()},
      {"experts", problem.experts}};
  return {{"problem", asked}, {"views", views}, {"needs", needs}};
}

}  // namespace gemmflops
