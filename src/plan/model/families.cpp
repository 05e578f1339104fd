#include "plan/model/families.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

using enum Family::Trait;

constexpr auto kFamilies = std::to_array<Family>({
    {"llama", kGated,
     R"({"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32,
         "num_attention_heads": 32, "vocab_size": 32000})"},
    {"mistral", kGated,
     R"({"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32,
         "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 32000})"},
    {"gemma", kGated, R"({"head_dim": 256, "vocab_size": 256000})"},
    {"gemma2", kGated,
     R"({"hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26, "head_dim": 256,
         "num_attention_heads": 8, "num_key_value_heads": 4, "vocab_size": 256000})"},
    {"gemma3_text", kGated,
     R"({"hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26, "head_dim": 256,
         "num_attention_heads": 8, "num_key_value_heads": 4, "vocab_size": 262208})"},
    {"qwen2 qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", kGated,
     R"({"hidden_size": 4096, "num_hidden_layers": 32, "num_attention_heads": 32,
         "vocab_size": 151936})"},
    {"qwen3 qwen3_vl_text", kGated, R"({"head_dim": 128, "vocab_size": 151936})"},
    {"cohere cohere2 exaone4 glm glm4 granite internlm2 internlm3 ministral ministral3 olmo olmo2 "
     "olmo3 phi3 smollm3 stablelm",
     kGated},
    {"gpt_neox nemotron phi starcoder2", 0},
    {"gpt2 gptj", kFourfold},
    {"bert roberta xlm-roberta", kEncoder},
    {"deepseek glm4_moe gpt_oss granitemoe mixtral olmoe phimoe qwen3_moe qwen3_vl_moe_text",
     kGated | kExperts},
    {"qwen2_moe", kGated | kExperts | kSharedGate},
    {"deepseek_v2 deepseek_v3 kimi_k2", kGated | kExperts | kLatent},
});

}  // namespace

const Family& family_of(std::string_view model_type) {
  std::vector<std::string_view> known;
  for (const Family& family : kFamilies) {
    for (const std::string_view name : split(family.model_types, ' ')) {
      if (name == model_type) return family;
      known.push_back(name);
    }
  }
  std::ranges::sort(known);
  throw BadInput(fmt::format(
      "the model_type '{:.60}' is unknown, and its keys alone don't say which matrices it has. "
      "Give "
      "--shapes a profiler's trace of it or a CSV of its shapes; or, if it is built like one of "
      "these, put that name in a copy of the file: {}",
      model_type, fmt::join(known, ", ")));
}

}  // namespace gemmflops
