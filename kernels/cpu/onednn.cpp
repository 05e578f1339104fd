// oneDNN's matmul, on the matrices as they are stored, so that its packing is timed. The library is
// loaded when first needed: it is large, and the program runs without it.
#include "kernels/cpu/cpu_kernels.hpp"
#include "util/errors.hpp"

#if GEMMFLOPS_ONEDNN
#include <dlfcn.h>
#include <fmt/format.h>
#include <oneapi/dnnl/dnnl.h>

#include <map>
#include <stdexcept>

#define DNNL(function) reinterpret_cast<decltype(&(function))>(symbol(#function))
#define CHECKED(function, ...) check(#function, DNNL(function)(__VA_ARGS__))
/// Calls a function that gives a new handle through its first parameter, and returns its owner.
#define CREATED(function, destroy, ...) \
  owned(DNNL(destroy), [&](auto* handle) { CHECKED(function, handle __VA_OPT__(, ) __VA_ARGS__); })

namespace gemmflops::cpu {
namespace {

void* symbol(const char* name) {
  static const std::string kFile = fmt::format("libdnnl.so.{}", DNNL_VERSION_MAJOR);
  static void* const kLibrary = dlopen(kFile.c_str(), RTLD_NOW | RTLD_LOCAL);
  static const std::string kFailure = kLibrary == nullptr ? dlerror() : "";
  if (kLibrary == nullptr)
    throw Unsupported(kFailure + "; install oneDNN, or add its folder to LD_LIBRARY_PATH");
  void* const address = dlsym(kLibrary, name);
  if (address == nullptr) throw Unsupported(fmt::format("{} has no {}", kFile, name));
  return address;
}

void check(const char* function, dnnl_status_t status) {
  if (status == dnnl_unimplemented) throw Unsupported("oneDNN has no kernel for it on this CPU");
  if (status == dnnl_out_of_memory) throw OutOfMemory("oneDNN ran out of memory");
  if (status != dnnl_success)
    throw std::runtime_error(fmt::format("{} gave status {}", function, static_cast<int>(status)));
}

template <class Object>
std::shared_ptr<Object> owned(dnnl_status_t (*destroy)(Object*), const auto& create) {
  Object* handle = nullptr;
  create(&handle);
  return {handle, destroy};
}

dnnl_data_type_t type_of(Scalar scalar) {
  switch (scalar) {
    case Scalar::kF16:
      return dnnl_f16;
    case Scalar::kBf16:
      return dnnl_bf16;
    case Scalar::kI8:
      return dnnl_s8;
    case Scalar::kI32:
      return dnnl_s32;
    default:
      return dnnl_f32;
  }
}

/// A batch of `rows` by `columns`, whose stored lines run along its rows or down its columns.
auto describe_memory(const MatrixDesc& stored, Index batch, Index rows, Index columns,
                     bool by_rows) {
  const dnnl_dims_t sizes{batch, rows, columns};
  const dnnl_dims_t strides{(by_rows ? rows : columns) * stored.stride, by_rows ? stored.stride : 1,
                            by_rows ? 1 : stored.stride};
#if DNNL_VERSION_MAJOR < 3
  auto description = std::make_shared<dnnl_memory_desc_t>();
  CHECKED(dnnl_memory_desc_init_by_strides, description.get(), 3, sizes, type_of(stored.scalar),
          strides);
  return description;
#else
  return CREATED(dnnl_memory_desc_create_with_strides, dnnl_memory_desc_destroy, 3, sizes,
                 type_of(stored.scalar), strides);
#endif
}

auto attributes_for(const Problem& problem) {
  const auto steps = CREATED(dnnl_post_ops_create, dnnl_post_ops_destroy);
  const auto apply = [&](dnnl_alg_kind_t function, double factor) {
#if DNNL_VERSION_MAJOR < 3
    CHECKED(dnnl_post_ops_append_eltwise, steps.get(), 1, function, static_cast<float>(factor), 0);
#else
    CHECKED(dnnl_post_ops_append_eltwise, steps.get(), function, static_cast<float>(factor), 0);
#endif
  };
  // Its fast kernels add C only as their first step, so alpha comes after.
  if (problem.beta != 0) {
    const auto beta = static_cast<float>(problem.beta / problem.alpha);
#if DNNL_VERSION_MAJOR < 3
    CHECKED(dnnl_post_ops_append_sum, steps.get(), beta);
#else
    CHECKED(dnnl_post_ops_append_sum, steps.get(), beta, 0, dnnl_data_type_undef);
#endif
  }
  if (problem.alpha != 1) apply(dnnl_eltwise_linear, problem.alpha);
  if (problem.epilogue.activation == Activation::kRelu) apply(dnnl_eltwise_relu, 0);
  if (problem.epilogue.activation == Activation::kGelu) apply(dnnl_eltwise_gelu_tanh, 0);
  auto attributes = CREATED(dnnl_primitive_attr_create, dnnl_primitive_attr_destroy);
  CHECKED(dnnl_primitive_attr_set_post_ops, attributes.get(), steps.get());
  return attributes;
}

/// For the whole batch, or for an expert with this many rows.
class Matmul {
 public:
  Matmul(const Problem& problem, Index rows, dnnl_engine_t engine) {
    const Index batch = problem.batch;
    const auto a = describe_memory(problem.a(), batch, rows, problem.k, problem.a().k_major);
    const auto b = describe_memory(problem.b(), batch, problem.k, problem.n, !problem.b().k_major);
    const auto c = describe_memory(problem.c(), batch, rows, problem.n, true);
    const auto bias =
        problem.epilogue.bias ? describe_memory(problem.bias(), 1, 1, problem.n, true) : nullptr;
    const auto attributes = attributes_for(problem);
#if DNNL_VERSION_MAJOR < 3
    dnnl_matmul_desc_t product;
    CHECKED(dnnl_matmul_desc_init, &product, a.get(), b.get(), bias.get(), c.get());
    const auto choice = CREATED(dnnl_primitive_desc_create, dnnl_primitive_desc_destroy, &product,
                                attributes.get(), engine, nullptr);
#else
    const auto choice = CREATED(dnnl_matmul_primitive_desc_create, dnnl_primitive_desc_destroy,
                                engine, a.get(), b.get(), bias.get(), c.get(), attributes.get());
#endif
    const char* name = nullptr;
    CHECKED(dnnl_primitive_desc_query, choice.get(), dnnl_query_impl_info_str, 0,
            static_cast<void*>(&name));
    name_ = name;
    // They would make a baseline that anything beats.
    if (name_.starts_with("ref"))
      throw Unsupported("oneDNN has only reference loops for it on this CPU");
    primitive_ = CREATED(dnnl_primitive_create, dnnl_primitive_destroy, choice.get());
    for (const auto& [role, description] : {std::pair(DNNL_ARG_SRC, a),
                                            {DNNL_ARG_WEIGHTS, b},
                                            {DNNL_ARG_DST, c},
                                            {DNNL_ARG_BIAS, bias}}) {
      if (!description) break;
      memories_.push_back(
          CREATED(dnnl_memory_create, dnnl_memory_destroy, description.get(), engine, nullptr));
      arguments_.push_back({role, memories_.back().get()});
    }
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// On A, B, C and the bias.
  void run(const std::array<const void*, 4>& data, dnnl_stream_t stream) const {
    // Looked up once, as that takes longer than a small product.
    static const auto kPoint = DNNL(dnnl_memory_set_data_handle);
    static const auto kExecute = DNNL(dnnl_primitive_execute);
    static const auto kWait = DNNL(dnnl_stream_wait);
    for (std::size_t i = 0; i < memories_.size(); ++i)
      check("dnnl_memory_set_data_handle",
            kPoint(memories_[i].get(), const_cast<void*>(data.at(i))));
    check(
        "dnnl_primitive_execute",
        kExecute(primitive_.get(), stream, static_cast<int>(arguments_.size()), arguments_.data()));
    check("dnnl_stream_wait", kWait(stream));
  }

 private:
  std::string name_;
  std::shared_ptr<dnnl_primitive> primitive_;
  std::vector<std::shared_ptr<dnnl_memory>> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

class Product {
 public:
  explicit Product(const Problem& problem)
      : problem_(problem),
        engine_(CREATED(dnnl_engine_create, dnnl_engine_destroy, dnnl_cpu, 0)),
        stream_(CREATED(dnnl_stream_create, dnnl_stream_destroy, engine_.get(),
                        dnnl_stream_default_flags)) {}

  /// An expert's rows are known at the first launch, which is not timed.
  const Matmul& matmul_for(Index rows) {
    return by_rows_.try_emplace(rows, problem_, rows, engine_.get()).first->second;
  }

  void run(const Operands& operands) {
    const auto at = [](const void* first, const MatrixDesc& matrix, Index index) {
      return static_cast<const std::byte*>(first) + index * matrix.element_bytes();
    };
    if (problem_.beta != 0) copy_c0(problem_, operands);
    for (Index row = 0; row < problem_.m;) {
      const Group group = group_of(problem_, operands, 0, row);
      const Index bias = problem_.epilogue.bias ? problem_.bias_index(group.b_matrix, 0) : 0;
      matmul_for(group.end_row - row)
          .run({at(operands.a, problem_.a(), problem_.a_index(0, row, 0)),
                at(operands.b, problem_.b(), problem_.b_index(group.b_matrix, 0, 0)),
                at(operands.c, problem_.c(), problem_.c_index(0, row, 0)),
                at(operands.bias, problem_.bias(), bias)},
               stream_.get());
      row = group.end_row;
    }
  }

 private:
  Problem problem_;
  std::shared_ptr<dnnl_engine> engine_;
  std::shared_ptr<dnnl_stream> stream_;
  std::map<Index, Matmul> by_rows_;
};

}  // namespace

std::vector<Launcher> prepare_onednn(const Problem& problem, Device& /*device*/) {
  const auto product = std::make_shared<Product>(problem);
  const dnnl_version_t& version = *DNNL(dnnl_version)();
  Launcher launcher{fmt::format("oneDNN {}.{}.{} {}", version.major, version.minor, version.patch,
                                product->matmul_for(ceil_div(problem.m, problem.experts)).name()),
                    [product](const Operands& operands, void*) { product->run(operands); }};
#ifdef __x86_64__
  const auto has = [set = DNNL(dnnl_get_effective_cpu_isa)()](dnnl_cpu_isa_t part) {
    return (set & part) == part;
  };
  if (problem.dtype == Dtype::kInt8 && !has(dnnl_cpu_isa_avx512_core_vnni) &&
      !has(dnnl_cpu_isa_avx2_vnni))
    throw Unsupported("oneDNN's int8 sums saturate on a CPU without VNNI, as its manual says");
  launcher.vector_bits = has(dnnl_cpu_isa_avx512_core) ? 512 : has(dnnl_cpu_isa_avx) ? 256 : 128;
#endif
  return {launcher};
}

}  // namespace gemmflops::cpu
#else
std::vector<gemmflops::Launcher> gemmflops::cpu::prepare_onednn(const Problem&, Device&) {
  throw Unsupported("this build has no oneDNN; install its headers (libdnnl-dev) and build again");
}
#endif
