// Tensor parallelism is Megatron's: a block's first matrix is divided by its outputs, and its last
// by its inputs. Every GPU has the routers, and the down-projections to a latent, whole.
#include "plan/model/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "util/errors.hpp"

namespace gemmflops {
namespace {

constexpr Index kMostLayers = 100'000;

/// A size that is no key's own.
Side derived(Index count, Index each) {
  if (real(count) * real(each) > real(kMaxExtent))
    throw BadInput(fmt::format("one of its matrices has a side of more than {}", kMaxExtent));
  return {"", count * each};
}

class Builder {
 public:
  Builder(const ModelConfig& config, Index shards)
      : config_(config),
        family_(config.family()),
        shards_(shards),
        hidden_(config.get({"hidden_size", "n_embd"})),
        heads_(config.get({"num_attention_heads", "n_head"})),
        layers_(config.get({"num_hidden_layers", "n_layer"}).value) {
    if (layers_ > kMostLayers) throw BadInput(fmt::format("it has over {} layers", kMostLayers));
  }

  std::vector<Weight> build() {
    family_.has(Family::kLatent) ? add_latent_attention() : add_attention();
    const Index sparse = family_.has(Family::kExperts) ? sparse_layers() : 0;
    if (sparse < layers_) add_block({"gate_up", "down"}, dense_width(), layers_ - sparse);
    if (sparse > 0) add_experts(sparse);
    add_head();
    return std::move(weights_);
  }

 private:
  [[nodiscard]] Side divided(Side side) const {
    if (side.value * side.times % shards_ != 0) {
      throw BadInput(fmt::format("--tp {} doesn't divide its {} of {}; choose one that does",
                                 shards_, side.key, side.value));
    }
    if (side.value % shards_ != 0) return derived(side.value * side.times / shards_, 1);
    side.shards = shards_;
    return side;
  }

  void add_attention() {
    if (!config_.find({"head_dim"}) && hidden_.value % heads_.value != 0)
      throw BadInput(
          fmt::format("{} doesn't divide {}, and it gives no head_dim", heads_.key, hidden_.key));
    const Index width = config_.number({"head_dim"}, hidden_.value / heads_.value);
    const Index heads = divided(heads_).size();
    const Side pairs = config_.find({"num_key_value_heads"}).value_or(heads_);
    // With fewer of them than GPUs, each is repeated.
    const Index own_pairs = shards_ % pairs.value == 0 ? 1 : divided(pairs).size();
    weights_.push_back({"qkv", derived(heads + 2 * own_pairs, width), hidden_, layers_});
    weights_.push_back({"attn_out", hidden_, derived(heads, width), layers_});
  }

  void add_latent_attention() {
    const Index heads = divided(heads_).size();
    const Index rank = config_.get({"kv_lora_rank"}).value;
    const Index plain = config_.get({"qk_nope_head_dim"}).value;
    const Index rotary = config_.get({"qk_rope_head_dim"}).value;
    const Index value = config_.get({"v_head_dim"}).value;
    const Index q_rank = config_.number({"q_lora_rank"}, 0);
    weights_.push_back({q_rank > 0 ? "qkv_down" : "kv_down", derived(q_rank + rank + rotary, 1),
                        hidden_, layers_});
    weights_.push_back({q_rank > 0 ? "q_up" : "q", derived(heads, plain + rotary),
                        q_rank > 0 ? derived(q_rank, 1) : hidden_, layers_});
    weights_.push_back({"kv_up", derived(heads, plain + value), derived(rank, 1), layers_});
    weights_.push_back({"attn_out", hidden_, derived(heads, value), layers_});
  }

  [[nodiscard]] Side dense_width() const {
    if (!family_.has(Family::kFourfold)) return config_.get({"intermediate_size"});
    return config_.find({"n_inner"}).value_or(Side{"n_inner", 4 * hidden_.value});
  }

  void add_block(std::array<std::string_view, 2> names, const Side& width, Index layers,
                 Index experts = 1, Index active = 1) {
    const Side own = divided(width);
    Side both = own;
    const bool gated = family_.has(Family::kGated);
    if (gated) both.times *= 2;
    weights_.push_back({gated ? names[0] : "up", both, hidden_, layers, true, experts, active});
    weights_.push_back({names[1], hidden_, own, layers, true, experts, active});
  }

  /// DeepSeek counts its period from layer 0, and Qwen from layer 1.
  [[nodiscard]] Index sparse_layers() const {
    std::set<Index> dense;
    for (const Json& layer : config_.list("mlp_only_layers")) {
      if (!layer.is_number_integer()) throw BadInput("mlp_only_layers must list whole numbers");
      dense.insert(layer.get<Index>());
    }
    const Index period = config_.number({"moe_layer_freq"}, 1);
    const Index step = config_.number({"decoder_sparse_step"}, 1);
    Index count = 0;
    for (Index layer = config_.number({"first_k_dense_replace"}, 0); layer < layers_; ++layer) {
      if (layer % period == 0 && (layer + 1) % step == 0 && !dense.contains(layer)) ++count;
    }
    return count;
  }

  void add_experts(Index layers) {
    const Side experts = config_.get({"num_local_experts", "num_experts", "n_routed_experts"});
    const Side active = config_.get({"num_experts_per_tok", "experts_per_token"});
    if (active.value > experts.value || experts.value > kMaxExperts) {
      throw BadInput(fmt::format("its {} must be from {} ({}) to {}", experts.key, active.value,
                                 active.key, kMaxExperts));
    }
    weights_.push_back({"router", derived(experts.value, 1), hidden_, layers, false});
    Side width = config_.get({"moe_intermediate_size", "intermediate_size"});
    add_block({"expert_gate_up", "expert_down"}, width, layers, experts.value, active.value);

    width.times = config_.number({"n_shared_experts"}, 0);
    const Side shared = config_.find({"shared_expert_intermediate_size"}).value_or(width);
    if (shared.times == 0) return;
    add_block({"shared_gate_up", "shared_down"}, shared, layers);
    if (family_.has(Family::kSharedGate))
      weights_.push_back({"shared_router", derived(1, 1), hidden_, layers, false});
  }

  void add_head() {
    if (family_.has(Family::kEncoder)) {
      const std::string classes = json_text(config_.list("architectures"));
      const auto names = [&](const char* part) { return classes.find(part) != std::string::npos; };
      if (classes != "[]" && !names("LM") && !names("PreTraining")) return;
      weights_.push_back({"head_transform", hidden_, hidden_, 1, false});
    }
    // A vocabulary that doesn't divide is padded until it does.
    Side vocabulary = config_.get({"vocab_size"});
    vocabulary.shards = shards_;
    weights_.push_back({"lm_head", vocabulary, hidden_, 1, false});
  }

  const ModelConfig& config_;
  const Family& family_;
  Index shards_;
  Side hidden_;
  Side heads_;
  Index layers_;
  std::vector<Weight> weights_;
};

}  // namespace

std::vector<Weight> weights_of(const ModelConfig& config, Index shards) {
  return Builder(config, shards).build();
}

}  // namespace gemmflops
