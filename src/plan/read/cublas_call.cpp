#include "plan/read/cublas_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// Words of the form `key=value`. Most keys are left out where they have their default.
class Settings {
 public:
  /// Those in the brackets after `opening`.
  Settings(std::string_view line, std::string_view opening) {
    const std::size_t first = line.find(opening);
    const std::size_t end = line.find(']', first);
    if (end == std::string_view::npos) throw BadInput(fmt::format("it has no{}...]", opening));
    text_ = line.substr(first + opening.size(), end - first - opening.size());
  }
  explicit Settings(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string_view get(std::string_view key, std::string_view usual = "") const {
    for (std::size_t at = 0; (at = text_.find(key, at)) != std::string_view::npos; ++at) {
      const std::string_view rest = text_.substr(at + key.size());
      if ((at == 0 || text_[at - 1] == ' ') && rest.starts_with('=')) {
        return rest.substr(0, rest.find(' ')).substr(1);
      }
    }
    return usual;
  }

 private:
  std::string_view text_;
};

struct Matrix {
  Matrix(std::string_view line, std::string_view opening)
      : settings(line, opening),
        type(settings.get("type")),
        order(settings.get("order", "ORDER_COL")),
        rows(parse_size(settings.get("rows"))),
        columns(parse_size(settings.get("cols"))),
        batch(parse_size(settings.get("batchCount", "1"))) {}

  [[nodiscard]] bool row_major() const { return order == "ORDER_ROW"; }
  [[nodiscard]] bool is_shared_by(Index products) const {
    return products > 1 && settings.get("stridedBatchOffset", "0") == "0";
  }
  /// Our stride for it, 0 if it is dense. Empty where its matrices lie in a way that ours can't.
  [[nodiscard]] std::optional<Index> stride() const {
    const auto [lines, length] = row_major() ? std::pair(rows, columns) : std::pair(columns, rows);
    const Index ld = lines == 1 ? length : to_number<Index>(settings.get("ld")).value_or(0);
    const Index offset = to_number<Index>(settings.get("stridedBatchOffset")).value_or(0);
    if (ld < length || ld > kMaxExtent || (batch > 1 && offset != 0 && offset != lines * ld))
      return std::nullopt;
    return ld == length ? 0 : ld;
  }

  Settings settings;
  std::string_view type;
  std::string_view order;
  Index rows;
  Index columns;
  Index batch;
};

struct CublasTypes {
  Dtype dtype;
  std::string_view input;
  std::string_view compute;
  std::string_view output;
};

// Where the compute type matches none, the first with the same input stands in.
constexpr auto kTypes = std::to_array<CublasTypes>({
    {Dtype::kFp64, "R_64F", "COMPUTE_64F", "R_64F"},
    {Dtype::kFp32, "R_32F", "COMPUTE_32F", "R_32F"},
    {Dtype::kTf32, "R_32F", "COMPUTE_32F_FAST_TF32", "R_32F"},
    {Dtype::kFp16, "R_16F", "COMPUTE_32F", "R_16F"},
    {Dtype::kBf16, "R_16BF", "COMPUTE_32F", "R_16BF"},
    {Dtype::kFp8, "R_8F_E4M3", "COMPUTE_32F", "R_16BF"},
    {Dtype::kInt8, "R_8I", "COMPUTE_32I", "R_32I"},
});

void read_shape(const Matrix& a, const Matrix& b, const Matrix& d, const Settings& compute,
                Problem& problem) {
  const bool a_turned = compute.get("transa", "OP_N") != "OP_N";
  const bool b_turned = compute.get("transb", "OP_N") != "OP_N";
  problem.k = a_turned ? a.rows : a.columns;
  problem.batch = d.batch;
  if (problem.k != (b_turned ? b.columns : b.rows) || d.rows != (a_turned ? a.columns : a.rows) ||
      d.columns != (b_turned ? b.rows : b.columns)) {
    throw BadInput("its sizes don't fit together");
  }
  const bool a_along_k = a_turned != a.row_major();
  const bool b_along_k = b_turned == b.row_major();
  // A column-major D = A·B is, byte for byte, the row-major Dᵀ = Bᵀ·Aᵀ.
  problem.m = d.row_major() ? d.rows : d.columns;
  problem.n = d.row_major() ? d.columns : d.rows;
  problem.layout = d.row_major() ? Layout{!a_along_k, b_along_k} : Layout{!b_along_k, a_along_k};
}

// From here on, `a` and `b` are our A and B.

std::string_view type_name(Scalar output) {
  if (output == Scalar::kF16) return "R_16F";
  return output == Scalar::kBf16 ? "R_16BF" : output == Scalar::kF32 ? "R_32F" : "R_64F";
}

void read_types(const Matrix& a, const Matrix& b, const Matrix& d, const Settings& compute,
                Call& call) {
  constexpr std::string_view kE5m2 = "R_8F_E5M2";
  const std::string_view input = b.type == kE5m2 ? "R_8F_E4M3" : b.type;
  const std::string_view sums = compute.get("computeType");
  const auto* types = std::ranges::find_if(kTypes, [&](const CublasTypes& entry) {
    return entry.input == input && entry.compute == sums;
  });
  if (types == kTypes.end()) types = std::ranges::find(kTypes, input, &CublasTypes::input);
  if (types == kTypes.end()) throw Unsupported(fmt::format("{:.20}", b.type));

  Problem& problem = call.problem;
  const bool fp8 = types->dtype == Dtype::kFp8;
  const bool fast = fp8 && compute.get("fastAccumulationFlag", "0") != "0";
  const bool gradients = fp8 && a.type == kE5m2;
  problem.dtype = gradients ? Dtype::kFp8E5m2 : fast ? Dtype::kFp8Fast : types->dtype;
  if (gradients && fast) call.extras.emplace_back("fast accumulation");
  if ((a.type != types->input && !gradients) || b.type != types->input) {
    call.extras.push_back(fmt::format("inputs of {:.20} and {:.20}", a.type, b.type));
  }
  if (sums != types->compute) call.extras.push_back(fmt::format("the compute type {:.40}", sums));
  if (d.type == types->output) return;
  for (const Scalar output : {Scalar::kF32, Scalar::kF16}) {
    if (d.type == type_name(output) && can_output(problem.dtype, output)) problem.output = output;
  }
  if (!problem.output) call.extras.push_back(fmt::format("an output of {:.20}", d.type));
}

void read_epilogue(const Settings& compute, Call& call) {
  // In the order of kEpilogueNames.
  constexpr std::array<std::string_view, 6> kNames{"EPILOGUE_DEFAULT",   "EPILOGUE_RELU",
                                                   "EPILOGUE_GELU",      "EPILOGUE_BIAS",
                                                   "EPILOGUE_RELU_BIAS", "EPILOGUE_GELU_BIAS"};
  Problem& problem = call.problem;
  const std::string_view logged = compute.get("epilogue", kNames[0]);
  if (logged == kNames[0]) return;
  const std::string plain = replace_all(std::string(logged), "_AUX", "");
  const auto* found = std::ranges::find(kNames, plain);
  if (found == kNames.end() || problem.dtype == Dtype::kInt8) {
    call.extras.push_back(fmt::format("a fused {:.40}", logged));
    return;
  }
  problem.epilogue = epilogue_at(static_cast<std::size_t>(found - kNames.begin()));
  if (plain != logged) call.extras.push_back(fmt::format("the second output of {:.40}", logged));
  if (!problem.epilogue.bias) return;
  const std::string_view ours = type_name(problem.bias().scalar);
  if (const std::string_view type = compute.get("biasDataType", ours); type != ours)
    call.extras.push_back(fmt::format("a bias in {:.20}", type));
  if (problem.batch > 1 && compute.get("biasBatchStride", "0") != "0")
    call.extras.emplace_back("a bias for each matrix of the batch");
}

void read_scales(const Settings& compute, bool swapped, Call& call) {
  if (compute.get("aScalePointer").empty() && compute.get("bScalePointer").empty()) return;
  using Modes = std::pair<std::string_view, std::string_view>;
  // In the order of Scale, from kTensor on.
  constexpr std::array kModes{Modes{"SCALAR_32F", "SCALAR_32F"},
                              Modes{"OUTER_VEC_32F", "OUTER_VEC_32F"},
                              Modes{"VEC128_32F", "BLK128x128_32F"}};
  Modes modes{compute.get("aScaleMode", "SCALAR_32F"), compute.get("bScaleMode", "SCALAR_32F")};
  if (swapped) std::swap(modes.first, modes.second);
  const auto* found = std::ranges::find(kModes, modes);
  if (found == kModes.end() || !is_fp8(call.problem.dtype)) {
    call.extras.push_back(
        fmt::format("scale factors of {:.20} and {:.20}", modes.first, modes.second));
  } else if (call.problem.batch > 1) {
    call.extras.emplace_back("scale factors that a batch shares");
  } else {
    call.problem.scale = static_cast<Scale>(1 + (found - kModes.begin()));
  }
}

void read_strides(const Matrix& a, const Matrix& b, const Matrix& d, Call& call) {
  const auto is_tiled = [](const Matrix& matrix) {
    return !matrix.row_major() && matrix.order != "ORDER_COL";
  };
  if (is_tiled(a) || is_tiled(b) || is_tiled(d)) {
    call.extras.emplace_back("a tiled order in memory");
    return;
  }
  call.problem.lda = a.stride().value_or(0);
  call.problem.ldb = b.stride().value_or(0);
  call.problem.ldc = d.stride().value_or(0);
  if (!a.stride() || !b.stride() || !d.stride())
    call.extras.emplace_back("padded strides between a batch's matrices");
  if (a.is_shared_by(d.batch) || b.is_shared_by(d.batch))
    call.extras.emplace_back("a batch without even strides");
}

}  // namespace

std::optional<Call> parse_cublas_call(std::string_view line) {
  // From level 5 up, each product has an [Api] line as well.
  const std::size_t trace = line.find("][Trace][cublasLt");
  if (trace == std::string_view::npos) return std::nullopt;
  line.remove_prefix(trace + 8);
  if (!line.substr(0, line.find(']')).ends_with("Matmul")) return std::nullopt;

  const Matrix a(line, " Adesc=[");
  const Matrix b(line, " Bdesc=[");
  const Matrix d(line, " Ddesc=[");
  const Settings compute(line, " computeDesc=[");
  Call call;
  read_shape(a, b, d, compute, call.problem);
  const bool swapped = !d.row_major();
  read_types(swapped ? b : a, swapped ? a : b, d, compute, call);
  read_epilogue(compute, call);
  read_scales(compute, swapped, call);
  read_strides(swapped ? b : a, swapped ? a : b, d, call);

  const std::string_view beta = Settings(trim(line.substr(line.rfind(']')))).get("beta");
  if (beta.empty()) throw BadInput("it ends before beta");
  call.problem.beta = to_number<double>(beta).value_or(0);
  if (!to_number<double>(beta)) call.extras.emplace_back("a beta that the log doesn't show");
  return call;
}

}  // namespace gemmflops
