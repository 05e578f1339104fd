#include "plan/read/torch_op.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "plan/read/dialect.hpp"

namespace gemmflops {
namespace {

constexpr std::size_t kNone = 99;

/// Where each argument stands. B follows A, and alpha follows beta.
struct Operator {
  std::string_view name;
  std::size_t a = 0;
  /// C is then the first.
  std::size_t beta = kNone;
  std::size_t use_gelu = kNone;
  std::size_t a_scales = kNone;
  std::size_t b_scales = kNone;
  std::size_t offsets = kNone;
  std::size_t bias = kNone;
  std::size_t output = kNone;
  std::size_t fast = kNone;
};

// clang-format off
constexpr auto kOperators = std::to_array<Operator>({
    {.name = "aten::mm", .output = 2},
    {.name = "aten::bmm", .output = 2},
    {.name = "aten::_int_mm"},
    {.name = "aten::addmm", .a = 1, .beta = 3},
    {.name = "aten::addmm_", .a = 1, .beta = 3},
    {.name = "aten::baddbmm", .a = 1, .beta = 3},
    {.name = "aten::baddbmm_", .a = 1, .beta = 3},
    {.name = "aten::_addmm_activation", .a = 1, .beta = 3, .use_gelu = 5},
    {.name = "aten::_scaled_mm", .a_scales = 2, .b_scales = 3, .bias = 4, .output = 6, .fast = 7},
    {.name = "aten::_scaled_mm_v2", .a_scales = 2, .b_scales = 5, .bias = 8, .output = 9, .fast = 11},
    {.name = "aten::_grouped_mm", .offsets = 2, .bias = 3, .output = 4},
    {.name = "aten::_scaled_grouped_mm", .a_scales = 2, .b_scales = 3, .offsets = 4, .bias = 5,
     .output = 7, .fast = 8},
});
// clang-format on

using Sizes = std::vector<Index>;

class ProductReader {
 public:
  ProductReader(const Operator& op, const Json& args)
      : op_(op), args_(args), a_(sizes("Input Dims", op.a)), b_(sizes("Input Dims", op.a + 1)) {}

  std::optional<Call> read() {
    if (std::ranges::count(a_, 0) + std::ranges::count(b_, 0) > 0) return std::nullopt;
    take_types();
    take_sizes();
    take_sum();
    if (op_.a_scales != kNone) take_scales();
    if (problem_.dtype == Dtype::kInt8) problem_.epilogue = {};
    return Call{problem_, extras_};
  }

 private:
  [[nodiscard]] const Json& entry(const char* list, std::size_t position) const {
    static const Json kNull;
    const auto found = args_.find(list);
    return found != args_.end() && found->is_array() && position < found->size()
               ? (*found)[position]
               : kNull;
  }

  /// Of a list of tensors, the first's.
  [[nodiscard]] Sizes sizes(const char* list, std::size_t position) const {
    const Json* values = &entry(list, position);
    if (values->is_array() && !values->empty() && values->front().is_array())
      values = &values->front();
    Sizes result;
    for (const Json& value : *values) {
      if (!value.is_number_integer() || value.get<Index>() < 0)
        throw BadInput(fmt::format("its {} are not whole numbers", list));
      result.push_back(value.get<Index>());
    }
    return result;
  }

  [[nodiscard]] std::string text(const char* list, std::size_t position) const {
    return entry(list, position).is_string() ? entry(list, position).get<std::string>() : "";
  }
  [[nodiscard]] std::string scalar(std::size_t position) const {
    return text("Concrete Inputs", position);
  }

  [[nodiscard]] double elements(std::size_t position) const {
    double count = 1;
    for (const Index size : sizes("Input Dims", position)) count *= real(size);
    return count;
  }

  void take_types() {
    const std::string a = text("Input type", op_.a);
    const std::string b = text("Input type", op_.a + 1);
    if (a.empty() || b.empty()) throw BadInput("its operands have no types");
    // By PyTorch's numbers for its types. A scaled product's default is its inputs'.
    const std::string code = scalar(op_.output);
    const std::string output = code == "5"                                     ? "fp16"
                               : code == "6"                                   ? "fp32"
                               : code == "15"                                  ? "bf16"
                               : op_.a_scales != kNone && op_.offsets == kNone ? "8 bits"
                                                                               : "";
    ListedCase listed;
    const auto cell = [&](std::string_view column) -> std::string_view {
      if (column == "a_type") return a;
      if (column == "b_type") return b;
      return column == "c_type" ? std::string_view(output) : "";
    };
    extras_ = apply_dialect(cell, false, listed).extras;
    problem_ = listed.job.problem;
    if (problem_.dtype == Dtype::kFp8 && scalar(op_.fast) == "True")
      problem_.dtype = Dtype::kFp8Fast;
  }

  void take_sizes() {
    const auto is_matrix = [](const Sizes& dims) {
      return (dims.size() == 2 || dims.size() == 3) && std::ranges::max(dims) <= kMaxExtent;
    };
    if (!is_matrix(a_) || !is_matrix(b_) || a_.back() != b_[b_.size() - 2])
      throw BadInput("its sizes don't fit together");
    problem_.m = a_[a_.size() - 2];
    problem_.k = a_.back();
    problem_.n = b_.back();
    problem_.batch = a_.size() == 3 ? a_[0] : 1;
    problem_.layout = {take_strides(op_.a, a_, problem_.lda),
                       take_strides(op_.a + 1, b_, problem_.ldb)};
    if (op_.offsets == kNone || a_.size() + b_.size() == 6) return;

    // The offsets divide m, or else k or n, which only a batch can stand for.
    extras_.emplace_back("its experts' row counts, which a trace lacks");
    if (b_.size() == 3) {
      problem_.experts = parse_experts(std::to_string(b_[0]));
      return;
    }
    Index& divided = a_.size() == 3 ? problem_.n : problem_.k;
    problem_.batch = static_cast<Index>(std::clamp(elements(op_.offsets), 1.0, real(divided)));
    divided = ceil_div(divided, problem_.batch);
    problem_.lda = problem_.ldb = 0;
  }

  /// Says whether the operand is stored transposed.
  bool take_strides(std::size_t position, const Sizes& dims, Index& leading) {
    const Sizes strides = sizes("Input Strides", position);
    if (strides.size() != dims.size()) {
      add_once(extras_, "its layout, which this PyTorch doesn't record");
      return false;
    }
    const std::size_t row = dims.size() - 2;
    const auto runs_along = [&](std::size_t fast, std::size_t slow) {
      return strides[fast] == 1 && (strides[slow] >= dims[fast] || dims[slow] == 1);
    };
    const bool turned = !runs_along(row + 1, row) && runs_along(row, row + 1);
    // PyTorch copies any other, such as the gradient of a sum, into dense rows.
    if (!turned && !runs_along(row + 1, row)) return false;
    const std::size_t slow = turned ? row + 1 : row;
    const Index length = dims[turned ? row : row + 1];
    const Index stride = dims[slow] == 1 ? length : strides[slow];
    if (stride > kMaxExtent || (row == 1 && dims[0] > 1 && strides[0] != dims[slow] * stride)) {
      add_once(extras_, "a batch without even strides");
    } else if (stride > length) {
      leading = stride;
    }
    return turned;
  }

  void take_sum() {
    problem_.epilogue.bias = !sizes("Input Dims", op_.bias).empty();
    if (op_.use_gelu != kNone)
      problem_.epilogue.activation =
          scalar(op_.use_gelu) == "True" ? Activation::kGelu : Activation::kRelu;
    if (op_.beta == kNone) return;
    problem_.beta = to_number<double>(scalar(op_.beta)).value_or(1);
    problem_.alpha = to_number<double>(scalar(op_.beta + 1)).value_or(1);
    if (problem_.beta == 1 && sizes("Input Dims", 0) == Sizes{problem_.n}) {
      problem_.epilogue.bias = true;
      problem_.beta = 0;
    }
  }

  void take_scales() {
    if (!is_fp8(problem_.dtype)) throw BadInput("it has scales, and no fp8 operands");
    const double of_a = elements(op_.a_scales);
    const double of_b = elements(op_.b_scales);
    const double matrices = real(problem_.batch * problem_.experts);
    if (text("Input type", op_.a_scales).find("e8m0") != std::string::npos)
      throw Unsupported("mxfp8");
    if (of_a == 1 && of_b == 1) {
      problem_.scale = Scale::kTensor;
    } else if (of_a == real(problem_.m * problem_.batch) && of_b == real(problem_.n) * matrices) {
      problem_.scale = Scale::kRow;
    } else {
      problem_.scale = Scale::kBlock;
      if (of_b >= real(problem_.n) * real(ceil_div<Index>(problem_.k, kScaleBlock)) * matrices)
        extras_.emplace_back("B's scales in blocks of 1×128");
    }
  }

  const Operator& op_;
  const Json& args_;
  Sizes a_;
  Sizes b_;
  Problem problem_;
  std::vector<std::string> extras_;
};

}  // namespace

bool is_torch_product(std::string_view name) {
  return std::ranges::count(kOperators, name, &Operator::name) > 0;
}

std::optional<Call> parse_torch_product(std::string_view name, const Json& args) {
  return ProductReader(*std::ranges::find(kOperators, name, &Operator::name), args).read();
}

}  // namespace gemmflops
