#include "plan/read/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/axes.hpp"
#include "core/values.hpp"

namespace gemmflops {
namespace {

/// A name, and its other spellings between spaces.
using Spellings = std::pair<std::string_view, std::string_view>;

constexpr auto kHeadings = std::to_array<Spellings>({
    {"m", "sizem"},
    {"n", "sizen"},
    {"k", "sizek"},
    {"batch", "batchcount batches numbatches"},
    {"calls", "count callcount ncalls numcalls occurrences"},
    {"dtype", "datatype"},
    {"precision", "precision"},
    {"a_type", "atype typea adtype dtypea indtype inputtype inputdtype"},
    {"b_type", "btype typeb bdtype dtypeb"},
    {"c_type", "ctype typec cdtype dtypec outtype outputtype outputdtype"},
    {"compute_type", "computetype opclass"},
    {"a_t", "at"},
    {"b_t", "bt"},
    {"transpose_a", "transposea"},
    {"transpose_b", "transposeb"},
    {"ta", "ta"},
    {"tb", "tb"},
    {"A", "a"},
    {"B", "b"},
    {"C", "c"},
    {"D", "d"},
    {"bias", "bias biasvector hasbias"},
    {"activation", "activationtype"},
    {"scale_a", "scalea scaleab"},
});

// Without the namespace, and without BLAS's _r for a real type.
constexpr auto kTypes = std::to_array<Spellings>({
    {"fp64", "d double f64 float64 r_64f"},
    {"fp32", "s single float f32 float32 r_32f"},
    {"tf32", "xf32 tfloat32"},
    {"fp16", "h half f16 float16 r_16f"},
    {"bf16", "bfloat16 r_16bf"},
    {"fp8",
     "f8 float8 e4m3 fe4m3 f8_fnuz fp8_e4m3 float8_e4m3 float8_e4m3fn float8_e4m3fnuz "
     "f8e4m3fn f8e4m3fnuz r_8f_e4m3"},
    {"fp8-e5m2", "bf8 e5m2 fe5m2 bf8_fnuz fp8_e5m2 float8_e5m2 float8_e5m2fnuz f8e5m2 r_8f_e5m2"},
    {"int8", "i8 s8 signed_char r_8i"},
    {"int32", "i32 s32 int r_32i"},
});

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

bool has_any(std::string_view text, std::string_view parts) {
  return std::ranges::any_of(split(parts, ' '), [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

bool is_yes(std::string_view cell) { return is_among(lower_case(cell), "1 t true y yes"); }

std::optional<Dtype> dtype_named(const std::string& name) {
  const auto* info = std::ranges::find(kDtypes, name, &DtypeInfo::name);
  return info == kDtypes.end() ? std::nullopt : std::optional(info->dtype);
}

/// CUTLASS writes an operand as "type:order". These are empty for any other cell.
std::string_view operand_type(std::string_view cell) {
  const std::size_t colon = cell.find(':');
  return colon != std::string_view::npos && is_among(cell.substr(colon + 1), "row column")
             ? cell.substr(0, colon)
             : "";
}

/// Also where the cell is a type alone.
std::string_view type_in(std::string_view cell) {
  return cell.size() > 1 && dtype_named(type_name(cell)) ? cell : operand_type(cell);
}

std::string_view first_of(std::initializer_list<std::string_view> cells) {
  const auto* found = std::ranges::find_if_not(cells, &std::string_view::empty);
  return found == cells.end() ? "" : *found;
}

bool parse_transposed(std::string_view column, std::string_view text) {
  constexpr std::array<std::string_view, 8> kSpellings{"n", "t", "false", "true",
                                                       "0", "1", "no",    "yes"};
  const std::string spelling = replace_all(lower_case(text), "cublas_op_", "");
  // On real matrices, BLAS's conjugate transpose is the plain one.
  return spelling == "c" || blaming(fmt::format("column {}", column),
                                    [&] { return parse_choice(spelling, kSpellings) % 2 == 1; });
}

class Translator {
 public:
  Translator(const CellOf& cell, ListedCase& listed)
      : cell_(cell), listed_(listed), problem_(listed.job.problem) {}

  Translation translate(bool dtype_is_overridden) {
    try {
      take_inputs();
    } catch (const Unsupported&) {
      if (!dtype_is_overridden) throw;
    }
    take_output();
    take_layout();
    take_fusion();
    return result_;
  }

 private:
  void take_inputs() {
    const std::string_view a =
        first_of({cell_("a_type"), type_in(cell_("A")), cell_("dtype"), cell_("precision")});
    if (a.empty()) return;
    const std::string_view b = first_of({cell_("b_type"), type_in(cell_("B")), a});
    const std::optional<Dtype> of_a = dtype_named(type_name(a));
    const std::optional<Dtype> of_b = dtype_named(type_name(b));
    if (!of_a || !of_b) throw Unsupported(fmt::format("{:.30}", of_a ? b : a));
    if (of_a != of_b && !(is_fp8(*of_a) && is_fp8(*of_b)))
      throw Unsupported(fmt::format("{:.30} by {:.30}", a, b));
    problem_.dtype = of_a == of_b ? *of_a : Dtype::kFp8E5m2;
    const std::string sums = lower_case(first_of({cell_("compute_type"), cell_("precision")}));
    if (problem_.dtype == Dtype::kFp32 && has_any(sums, "tf32 xf32 tensorop"))
      problem_.dtype = Dtype::kTf32;
    if (!cell_("compute_type").empty() && has_any(sums, "16"))
      result_.extras.push_back(fmt::format("the compute type {:.40}", sums));
    listed_.given.emplace_back("dtype");
  }

  /// Beside an a_type, "dtype" is D's type.
  void take_output() {
    const std::string_view text =
        first_of({cell_("a_type").empty() ? "" : cell_("dtype"), cell_("c_type"),
                  operand_type(cell_("D")), operand_type(cell_("C"))});
    if (text.empty() || listed_.gives("out_dtype") || !listed_.gives("dtype")) return;
    const std::string name = type_name(text);
    for (const Scalar output : {describe(problem_.dtype).output, Scalar::kF32, Scalar::kF16}) {
      if (name != name_of(output) || !can_output(problem_.dtype, output)) continue;
      if (output == describe(problem_.dtype).output) return;
      problem_.output = output;
      listed_.given.emplace_back("out_dtype");
      return;
    }
    result_.extras.push_back(fmt::format("an output of {:.30}", text));
  }

  void take_layout() {
    if (!operand_type(cell_("A")).empty() && !operand_type(cell_("B")).empty()) {
      const std::string_view c = first_of({cell_("C"), cell_("D")});
      if (operand_type(c).empty()) throw BadInput("A and B have their orders, and C has none");
      const auto differs = [&](const char* column) {
        return cell_(column).ends_with(":row") != c.ends_with(":row");
      };
      return set_layout({differs("A"), differs("B")}, !c.ends_with(":row"));
    }
    const auto blas_type = [&](const char* column) {
      return lower_case(cell_(column)).ends_with("_r");
    };
    struct Flags {
      const char* a;
      const char* b;
      bool are_blas;
    };
    for (const Flags& flags :
         {Flags{"transa", "transb", true}, Flags{"a_t", "b_t", true}, Flags{"ta", "tb", false},
          Flags{"transpose_a", "transpose_b",
                blas_type("a_type") || blas_type("dtype") || blas_type("precision")}}) {
      const std::string_view a = cell_(flags.a);
      const std::string_view b = cell_(flags.b);
      if (a.empty() && b.empty()) continue;
      if (!flags.are_blas) {
        throw BadInput(fmt::format(
            "some mean {} and {} as row-major, and others as column-major. For column-major BLAS "
            "flags, name them transA and transB; for row-major, give a layout column, such as nt",
            flags.a, flags.b));
      }
      if (listed_.gives("layout") || a.empty() || b.empty())
        throw BadInput(
            "give either a layout (row-major), or both transA and transB (column-major)");
      set_layout({parse_transposed(flags.a, a), parse_transposed(flags.b, b)}, true);
    }
  }

  // A column-major C = A·B is, byte for byte, the row-major Cᵀ = Bᵀ·Aᵀ.
  void set_layout(Layout layout, bool column_major) {
    problem_.layout = layout;
    listed_.given.emplace_back("layout");
    if (!column_major) return;
    result_.column_major = true;
    std::swap(problem_.m, problem_.n);
    std::swap(problem_.lda, problem_.ldb);
    std::swap(problem_.layout.a_transposed, problem_.layout.b_transposed);
    // BLAS always gives them, and the benchmarks raise one that is too short.
    if (!problem_.a().has_gaps()) problem_.lda = 0;
    if (!problem_.b().has_gaps()) problem_.ldb = 0;
    if (!problem_.c().has_gaps()) problem_.ldc = 0;
  }

  void take_fusion() {
    Fusion fusion{is_yes(cell_("bias"))};
    const std::string activation = lower_case(cell_("activation"));
    if (activation == "relu" || activation == "gelu") {
      fusion.activation = parse_epilogue(activation).activation;
    } else if (!activation.empty() && activation != "none") {
      result_.extras.push_back(fmt::format("a fused {:.30}", activation));
    }
    if (fusion != Fusion{} && !listed_.gives("epilogue")) {
      if (problem_.dtype == Dtype::kInt8) {
        result_.extras.emplace_back("an epilogue");
      } else {
        problem_.epilogue = fusion;
        listed_.given.emplace_back("epilogue");
      }
    }
    // hipBLASLt numbers its modes.
    const std::string_view mode = cell_("scale_a");
    if (mode.empty() || is_among(lower_case(mode), "0 false no none") || listed_.gives("scale"))
      return;
    if (is_fp8(problem_.dtype) && (is_yes(mode) || mode == "2")) {
      problem_.scale = mode == "2" ? Scale::kRow : Scale::kTensor;
      listed_.given.emplace_back("scale");
    } else {
      result_.extras.emplace_back("scale factors");
    }
  }

  const CellOf& cell_;
  ListedCase& listed_;
  Problem& problem_;
  Translation result_;
};

}  // namespace

std::string plain_heading(std::string_view heading) {
  std::string name = lower_case(trim(replace_all(std::string(heading), "\u00a0", " ")));
  if (name.starts_with('[') && name.find("]:") != std::string::npos)
    name.erase(0, name.find("]:") + 2);
  std::erase_if(name, [](char letter) {
    return letter == ' ' || letter == '_' || letter == '#' || letter == '-';
  });
  return name;
}

std::string_view column_meant_by(std::string_view plain) {
  for (const auto& [column, spellings] : kHeadings) {
    if (is_among(plain, spellings)) return column;
  }
  return "";
}

std::string type_name(std::string_view text) {
  std::string name = replace_all(lower_case(trim(text)), " ", "_");
  name.erase(0, name.find_last_of(".:") + 1);
  for (const std::string_view prefix : {"cuda_", "hip_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with("_r")) name.resize(name.size() - 2);
  for (const auto& [ours, spellings] : kTypes) {
    if (name == ours || is_among(name, spellings)) return std::string(ours);
  }
  return dtype_named(name) ? name : std::string(text);
}

Translation apply_dialect(const CellOf& cell, bool dtype_is_overridden, ListedCase& listed) {
  return Translator(cell, listed).translate(dtype_is_overridden);
}

std::optional<std::string_view> field_changed_by(std::string_view plain, std::string_view cell,
                                                 const ListedCase& listed) {
  const Problem& problem = listed.job.problem;
  const std::string word = lower_case(cell);
  // A measurement can be named after anything.
  if (has_any(plain, "stride time flop bias scale acc cta tile block swizzle cluster"))
    return std::nullopt;
  if (const double count = to_number<double>(word).value_or(0);
      count > 1 && count == std::floor(count)) {
    if ((has_any(plain, "batch") || is_among(plain, "bs bsz l")) && count != real(problem.batch))
      return "batch";
    if ((has_any(plain, "expert") || is_among(plain, "e g groups groupcount numgroups")) &&
        !listed.gives("experts"))
      return "experts";
  }
  if (has_any(plain, "grouped") && is_yes(word)) return "experts";
  if ((has_any(plain, "trans layout major order") || is_among(plain, "opa opb op")) &&
      !listed.gives("layout") &&
      (is_yes(word) || is_among(word, "nt tn tt col column") || word.starts_with("col")))
    return "layout";
  const std::string type = type_name(cell);
  const bool is_type = dtype_named(type) || has_any(word, "fp4 float4 int4 e2m1");
  if (is_type && word.size() > 1 &&
      (has_any(plain, "type prec format quant") ||
       (!listed.gives("dtype") && has_any(word, "8 16 32 64"))) &&
      type != name_of(problem.dtype) && type != name_of(problem.c().scalar) && type != "fp32")
    return "dtype";
  return std::nullopt;
}

}  // namespace gemmflops
