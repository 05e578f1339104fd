#include "plan/read/cublas_call.hpp"

#include <fmt/format.h>

#include <algorithm>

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
  [[nodiscard]] bool is_padded() const {
    const Index stride = to_number<Index>(settings.get("stridedBatchOffset")).value_or(0);
    return to_number<Index>(settings.get("ld")) != (row_major() ? columns : rows) ||
           (batch > 1 && stride != 0 && stride != rows * columns);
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

void read_types(const Matrix& a, const Matrix& b, const Matrix& d, const Settings& compute,
                CublasCall& call) {
  const std::string_view input = a.type == "R_8F_E5M2" ? "R_8F_E4M3" : a.type;
  const std::string_view sums = compute.get("computeType");
  const auto* types = std::ranges::find_if(kTypes, [&](const CublasTypes& entry) {
    return entry.input == input && entry.compute == sums;
  });
  if (types == kTypes.end()) types = std::ranges::find(kTypes, input, &CublasTypes::input);
  if (types == kTypes.end()) throw Unsupported(fmt::format("{:.20}", a.type));

  const bool fast = types->dtype == Dtype::kFp8 && compute.get("fastAccumulationFlag", "0") != "0";
  call.problem.dtype = fast ? Dtype::kFp8Fast : types->dtype;
  if (a.type != types->input || b.type != types->input) {
    call.extras.push_back(fmt::format("inputs of {:.20} and {:.20}", a.type, b.type));
  }
  if (sums != types->compute) call.extras.push_back(fmt::format("the compute type {:.40}", sums));
  if (d.type != types->output) call.extras.push_back(fmt::format("an output of {:.20}", d.type));
}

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

}  // namespace

std::optional<CublasCall> parse_cublas_call(std::string_view line) {
  // From level 5 up, each product has an [Api] line as well.
  const std::size_t trace = line.find("][Trace][cublasLt");
  if (trace == std::string_view::npos) return std::nullopt;
  line.remove_prefix(trace + 8);
  if (!line.substr(0, line.find(']')).ends_with("Matmul")) return std::nullopt;

  const Matrix a(line, " Adesc=[");
  const Matrix b(line, " Bdesc=[");
  const Matrix d(line, " Ddesc=[");
  const Settings compute(line, " computeDesc=[");
  CublasCall call;
  read_types(a, b, d, compute, call);
  read_shape(a, b, d, compute, call.problem);

  const auto add_if = [&](bool present, std::string_view extra) {
    if (present) call.extras.emplace_back(extra);
  };
  const std::string_view beta = Settings(trim(line.substr(line.rfind(']')))).get("beta");
  if (beta.empty()) throw BadInput("it ends before beta");
  call.problem.beta = to_number<double>(beta).value_or(0);
  add_if(!to_number<double>(beta), "a beta that the log doesn't show");
  if (const auto epilogue = compute.get("epilogue");
      !epilogue.empty() && epilogue != "EPILOGUE_DEFAULT") {
    call.extras.push_back(fmt::format("a fused {:.40}", epilogue));
  }
  add_if(!compute.get("aScalePointer").empty() || !compute.get("bScalePointer").empty(),
         "scale factors");
  add_if(a.is_padded() || b.is_padded() || d.is_padded(), "padded strides");
  add_if(a.is_shared_by(d.batch) || b.is_shared_by(d.batch), "a batch without even strides");
  const auto is_tiled = [](const Matrix& matrix) {
    return !matrix.row_major() && matrix.order != "ORDER_COL";
  };
  add_if(is_tiled(a) || is_tiled(b) || is_tiled(d), "a tiled order in memory");
  return call;
}

}  // namespace gemmflops
