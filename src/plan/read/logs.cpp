// Files with a call on each line, or on a few lines. All are column-major.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/axes.hpp"
#include "core/values.hpp"
#include "plan/read/cublas_call.hpp"
#include "plan/read/dialect.hpp"

namespace gemmflops {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// A call's arguments, by the columns that they would have in a table.
class Arguments {
 public:
  void set(std::string_view name, std::string_view value) {
    const std::string plain = plain_heading(name);
    const std::string_view column = column_meant_by(plain);
    values_[column.empty() ? plain : std::string(column)] = value;
  }

  [[nodiscard]] std::string_view get(std::string_view column) const {
    const auto found = values_.find(column);
    return found == values_.end() ? "" : std::string_view(found->second);
  }

  [[nodiscard]] Call call(bool dtype_is_overridden) const {
    ListedCase listed;
    for (const char* name : {"m", "n", "k", "batch", "alpha", "beta", "lda", "ldb", "ldc"}) {
      const Axis& axis = *find_axis(name);
      if (axis.role == Axis::kExtent || !get(name).empty())
        blaming(name, [&] { axis.parse(get(name), listed.job); });
    }
    Translation translation = apply_dialect([&](std::string_view column) { return get(column); },
                                            dtype_is_overridden, listed);
    return {listed.job.problem, std::move(translation.extras)};
  }

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

/// A command for hipblaslt-bench or rocblas-bench, as their libraries log it.
std::optional<Arguments> bench_command(std::string_view line) {
  const bool rocblas = line.find("rocblas-bench ") != kNowhere;
  const std::size_t start = line.find(rocblas ? "rocblas-bench " : "hipblaslt-bench ");
  if (start == kNowhere) return std::nullopt;
  const std::string command = replace_all(one_line(line.substr(start)), "=", " ");
  std::vector<std::string_view> words = split(command, ' ');
  std::erase(words, "");
  const auto is_flag = [](std::string_view word) {
    return word.starts_with('-') && !to_number<double>(word);
  };
  constexpr auto kRenamed =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"-f", "function"},
                                                                    {"-r", "precision"},
                                                                    {"--transposeA", "transA"},
                                                                    {"--transposeB", "transB"},
                                                                    {"--d_type", "c_type"}});
  Arguments arguments;
  arguments.set("function", "gemm");
  arguments.set("precision", rocblas ? "f32_r" : "f16_r");
  for (const char* flag : {"transA", "transB"}) arguments.set(flag, "N");
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!is_flag(words[i])) continue;
    std::string_view name = words[i];
    for (const auto& [flag, meaning] : kRenamed) name = name == flag ? meaning : name;
    arguments.set(name, i + 1 < words.size() && !is_flag(words[i + 1]) ? words[i + 1] : "1");
  }
  const std::string_view function = arguments.get("function");
  if (function != "gemm" && !function.starts_with("gemm_") && function != "matmul")
    return std::nullopt;
  if (!arguments.get("groupedgemm").empty()) throw Unsupported("a grouped GEMM");
  return arguments;
}

/// "GemmTunableOp_Half_TN,tn_m_n_k_B_batch_ld_a_b_c,..."
std::optional<Arguments> tunable_op(std::string_view line) {
  constexpr std::string_view kMark = "TunableOp_";
  std::string unquoted = replace_all(std::string(line), "\"", "");
  for (const char* separator : {";", "\t"}) unquoted = replace_all(unquoted, separator, ",");
  const std::vector<std::string_view> fields = split(unquoted, ',');
  const std::size_t mark = fields[0].find(kMark);
  const std::vector<std::string_view> parts = split(fields.size() > 1 ? fields[1] : "", '_');
  const bool has_name = mark != kNowhere && fields[0].find("Gemm") != kNowhere;
  const bool has_sizes =
      parts.size() >= 4 && parts[0].size() == 2 && parts[0].find_first_not_of("ntNT") == kNowhere;
  if (!has_name && !has_sizes) return std::nullopt;
  if (!has_name) throw BadInput("it has no name such as GemmTunableOp_Half_TN");
  if (!has_sizes) throw BadInput("it has no sizes such as tn_m_n_k");

  Arguments arguments;
  arguments.set("transA", parts[0].substr(0, 1));
  arguments.set("transB", parts[0].substr(1));
  const auto set_after = [&](std::string_view word, std::initializer_list<const char*> names) {
    auto part = std::ranges::find(parts, word);
    for (const char* name : names) {
      if (part != parts.end()) ++part;
      if (part != parts.end()) arguments.set(name, *part);
    }
  };
  set_after(parts[0], {"m", "n", "k"});
  set_after("B", {"batch"});
  set_after("ld", {"lda", "ldb", "ldc"});
  set_after("rw", {"rowwise"});
  set_after("bias", {"biastype"});
  // A scaled product names the types of A, B and C. The layout comes last.
  const std::string names =
      replace_all(std::string(fields[0].substr(mark + kMark.size())), "Float8_", "Float8 ");
  const std::vector<std::string_view> types = split(names, '_');
  constexpr std::array kOperands{"a_type", "b_type", "c_type"};
  for (std::size_t i = 0; i < kOperands.size() && (i == 0 || i + 1 < types.size()); ++i)
    arguments.set(kOperands.at(i), types[i]);
  const std::string_view bias = arguments.get("biastype");
  if (fields[0].find("AndBias") != kNowhere || (!bias.empty() && bias != "None"))
    arguments.set("bias", "1");
  if (fields[0].find("Scaled") != kNowhere)
    arguments.set("scaleA", arguments.get("rowwise") == "1" ? "2" : "1");
  return arguments;
}

/// cuBLAS's own log has a line for the function, and then one for each argument.
class ClassicCalls {
 public:
  /// The call that this line shows to have ended.
  std::optional<Arguments> take(std::string_view line) {
    if (const std::size_t start = line.find("I! cuBLAS"); start != kNowhere || line.empty())
      return std::exchange(open_, line.empty() ? std::nullopt : opened_by(line.substr(start)));
    const std::size_t start = line.find("i!");
    if (!open_ || start == kNowhere) return std::nullopt;
    line.remove_prefix(start + 2);
    if (line.find("MathMode=CUBLAS_TF32") != kNowhere &&
        open_->get("compute_type").find("PEDANTIC") == kNowhere)
      open_->set("compute_type", "tf32");
    const std::size_t value = line.find("; val=");
    if (value == kNowhere || line.find("POINTER") != kNowhere) return std::nullopt;
    const std::string_view text = line.substr(value + 6);
    const std::string_view name = trim(line.substr(0, line.find(':')));
    if ((name == "m" || name == "n" || name == "k") && !open_->get(name).empty()) {
      open_.reset();
      throw BadInput("the lines of two calls run together");
    }
    open_->set(name, trim(text.substr(0, text.find('('))));
    return std::nullopt;
  }

 private:
  static std::optional<Arguments> opened_by(std::string_view line) {
    const std::string_view before = line.substr(0, line.find('(', line.find("function")));
    const std::string name = lower_case(before.substr(before.rfind(' ') + 1));
    const std::size_t gemm = name.find("gemm");
    if (gemm == kNowhere || gemm == 0 || !name.starts_with("cublas")) return std::nullopt;
    Arguments arguments;
    // In cublasGemmEx, Atype overrides the s of "cublas".
    arguments.set("precision", name.substr(gemm - 1, 1));
    return arguments;
  }

  std::optional<Arguments> open_;
};

}  // namespace

ShapeList read_cublas_log(const NextChunk& next_chunk) {
  return tally_lines(next_chunk, parse_cublas_call);
}

bool is_other_log(std::string_view beginning) {
  const std::string plain = replace_all(std::string(beginning), "\u00a0", " ");
  const auto has = [&](const char* mark) { return plain.find(mark) != kNowhere; };
  // cuBLAS hands its calls to cuBLASLt, so a file with both logs has each twice.
  return !has("][Trace][cublasLt") && (has("hipblaslt-bench ") || has("rocblas-bench ") ||
                                       has("TunableOp_") || has("I! cuBLAS"));
}

ShapeList read_other_log(const NextChunk& next_chunk, const Overridden& overridden) {
  ClassicCalls classic;
  bool has_calls = false;
  ShapeList list = tally_lines(next_chunk, [&](std::string_view line) -> std::optional<Call> {
    std::optional<Arguments> arguments = classic.take(line);
    const bool hides_beta = arguments.has_value();
    if (!arguments) arguments = bench_command(line);
    has_calls |= arguments.has_value();
    if (!arguments) arguments = tunable_op(line);
    if (!arguments) return std::nullopt;
    Call call = arguments->call(overridden.contains("dtype"));
    if (hides_beta) call.extras.emplace_back("a beta that the log doesn't show");
    return call;
  });
  // TunableOp lists a product once, however often it ran.
  for (ListedCase& listed : list.cases) {
    if (!has_calls) listed.job.calls.reset();
  }
  return list;
}

}  // namespace gemmflops
