#include "plan/model/model.hpp"

#include <fmt/format.h>

#include "plan/plan.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/shell.hpp"
#include "util/text.hpp"

namespace gemmflops::test {
namespace {

std::string config(const char* type, std::array<int, 6> sizes, const char* more = "") {
  return fmt::format(R"({{"model_type": "{}", "hidden_size": {}, "intermediate_size": {},
      "num_hidden_layers": {}, "num_attention_heads": {}, "num_key_value_heads": {},
      "vocab_size": {} {}}})",
                     type, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], more);
}

std::string tiny(const char* type = "llama", const char* more = "") {
  return config(type, {64, 96, 3, 8, 2, 1001}, more);
}

constexpr const char* kExperts = R"(, "num_local_experts": 4, "num_experts_per_tok": 2)";

std::string summary(const std::string& text, Request flags = {}) {
  const Shell shell;
  shell.write("config.json", text);
  flags.model = shell.folder();
  if (flags.tokens.empty()) flags.tokens = {"10"};
  std::string lines;
  for (const Case& job : make_plan(flags, {{"a"}, {"a"}, {"a"}, 8, {"a"}}).cases)
    lines += fmt::format("{} ({})|", case_in_words(asked_row(job, {})), job.calls.value_or(0));
  return lines;
}

// The counts are those that the models' makers state, so they hold biases and norms too.
TEST(Model, EachFamilyHasItsPublishedParameters) {
  struct Published {
    const char* name;
    double billions;
    /// Whether the embedding is a matrix apart from the head.
    bool untied;
    std::string text;
    double tolerance = 0.004;
  };
  const std::vector<Published> models{
      {"Llama 2 7B", 6.738, true, config("llama", {4096, 11008, 32, 32, 32, 32000})},
      {"Mistral Nemo", 12.25, true,
       config("mistral", {5120, 14336, 40, 32, 8, 131072}, R"(, "head_dim": 128)")},
      {"Mixtral 8x22B", 140.6, true,
       config("mixtral", {6144, 16384, 56, 48, 8, 32000},
              R"(, "num_local_experts": 8, "num_experts_per_tok": 2)")},
      {"Qwen2.5 7B", 7.616, true, config("qwen2", {3584, 18944, 28, 28, 4, 152064})},
      {"Qwen3 4B", 4.022, false,
       config("qwen3", {2560, 9728, 36, 32, 8, 151936}, R"(, "head_dim": 128)")},
      {"Qwen1.5 MoE", 14.32, true,
       config("qwen2_moe", {2048, 5632, 24, 16, 16, 151936}, R"(, "num_experts": 60,
         "num_experts_per_tok": 4, "moe_intermediate_size": 1408,
         "shared_expert_intermediate_size": 5632)")},
      {"Qwen3 30B-A3B", 30.53, true,
       config("qwen3_moe", {2048, 6144, 48, 32, 4, 151936}, R"(, "head_dim": 128,
         "num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768)")},
      {"DeepSeek V2 Lite", 15.71, true,
       config("deepseek_v2", {2048, 10944, 27, 16, 16, 102400}, R"(, "q_lora_rank": null,
         "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
         "n_routed_experts": 64, "n_shared_experts": 2, "num_experts_per_tok": 6,
         "moe_intermediate_size": 1408, "first_k_dense_replace": 1)")},
      {"DeepSeek V3", 671, true,
       config("deepseek_v3", {7168, 18432, 61, 128, 128, 129280}, R"(, "q_lora_rank": 1536,
         "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
         "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8,
         "moe_intermediate_size": 2048, "first_k_dense_replace": 3)")},
      {"gpt-oss-20b", 20.91, true,
       config("gpt_oss", {2880, 2880, 24, 64, 8, 201088},
              R"(, "head_dim": 64, "num_local_experts": 32, "experts_per_token": 4)")},
      {"Gemma 2 9B", 9.242, false,
       config("gemma2", {3584, 14336, 42, 16, 8, 256000}, R"(, "head_dim": 256)")},
      {"Gemma 3 4B's text", 3.88, false, R"({"model_type": "gemma3", "text_config": {"model_type":
         "gemma3_text", "hidden_size": 2560, "intermediate_size": 10240, "num_hidden_layers": 34}})"},
      {"Phi-2", 2.78, true, config("phi", {2560, 10240, 32, 32, 32, 51200})},
      {"Phi-3 mini", 3.821, true, config("phi3", {3072, 8192, 32, 32, 32, 32064})},
      {"GPT-2 XL", 1.558, false, R"({"model_type": "gpt2", "n_embd": 1600, "n_head": 25,
         "n_layer": 48, "n_inner": null, "vocab_size": 50257})"},
      {"GPT-NeoX 20B", 20.55, true, config("gpt_neox", {6144, 24576, 44, 64, 64, 50432})},
      {"BERT base", 0.1095, false, config("bert", {768, 3072, 12, 12, 12, 30522}), 0.006},
  };
  for (const Published& model : models) {
    double count = 0;
    for (const ListedCase& listed : model_cases(model.text, {"", {1}}).cases) {
      const Problem& p = listed.job.problem;
      const Index copies = model.untied && listed.job.label == "lm_head" ? 2 : 1;
      count += real(p.n * p.k * p.experts * listed.job.calls.value_or(0) * copies);
    }
    EXPECT_NEAR(count / 1e9 / model.billions, 1, model.tolerance) << model.name;
  }
}

TEST(Model, AnExpertLayerHasARowForEachChoice) {
  EXPECT_EQ(summary(tiny("mixtral", kExperts)),
            "qkv: fp32 nt 10×96×64 (3)|attn_out: fp32 nt 10×64×64 (3)|router: fp32 nt 10×4×64 (3)|"
            "expert_gate_up: fp32 nt 20×192×64, experts 4 (3)|"
            "expert_down: fp32 nt 20×64×96, experts 4 (3)|lm_head: fp32 nt 10×1001×64 (1)|");
}

TEST(Model, TensorParallelismRepeatsFewKeysAndPadsTheVocabulary) {
  Request flags;
  flags.tp = "4";
  EXPECT_EQ(
      summary(tiny(), flags),
      "qkv: fp32 nt 10×32×64 (3)|attn_out: fp32 nt 10×64×16 (3)|gate_up: fp32 nt 10×48×64 (3)|"
      "down: fp32 nt 10×64×24 (3)|lm_head: fp32 nt 10×251×64 (1)|");
  flags.tp = "3";
  EXPECT_TRUE(contains(refusal_of([&] { summary(tiny(), flags); }), "num_attention_heads of 8"));
}

TEST(Model, TrainingAddsBothGradientsAndEightBitsStayInTheirLayout) {
  Request flags;
  flags.train = true;
  flags.axes["dtype"] = {"bf16,fp8"};
  const std::string cases = summary(tiny("mixtral", kExperts), flags);
  for (const char* part : {"qkv dgrad: bf16 nn 10×64×96 (3)", "qkv wgrad: bf16 tn 96×64×10 (3)",
                           "expert_down dgrad: bf16 nn 20×96×64, experts 4",
                           "expert_down wgrad: bf16 tn 64×96×5, batch 4", "qkv wgrad: fp8 nt"})
    EXPECT_TRUE(contains(cases, part));
}

TEST(Model, TheArithmeticIsTheConfigsUnlessFlagsGiveAnother) {
  const std::string text = tiny("llama", R"(, "torch_dtype": "float16", "quantization_config":
      {"quant_method": "fp8", "weight_block_size": [128, 128]})");
  EXPECT_TRUE(contains(summary(text), "fp8 nt 10×64×96, scale block (3)|lm_head: fp16 nt"));
  Request flags;
  flags.axes["dtype"] = {"bf16"};
  EXPECT_TRUE(contains(summary(text, flags), "down: bf16 nt 10×64×96 (3)"));
  const ShapeList awq =
      model_cases(tiny("llama", R"(, "quantization_config": {"quant_method": "awq"})"), {"", {1}});
  EXPECT_TRUE(contains(awq.warnings.at(0), "'awq', is left out"));
}

TEST(Model, NothingIsGuessed) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {tiny("mamba"), "'mamba' is unknown"},
           {tiny("mixtral"), "no num_local_experts"},
           {replace_all(tiny(), "96", "\"96\""), "intermediate_size is \"96\""},
           {replace_all(tiny(), "96", "2147483647"), "a side of more than"},
           {R"({"model_type": "llama"})", "no hidden_size"},
           {"[1]", "no model_type"},
           {tiny().substr(0, 40), "not valid JSON"}}) {
    const std::string& damaged = text;
    EXPECT_TRUE(contains(refusal_of([&] { summary(damaged); }), cause));
  }
  std::mt19937 random(16);
  for (int round = 0; round < 500; ++round) {
    refusal_of([&] {
      for (const ListedCase& listed :
           model_cases(mutated(tiny("mixtral", kExperts), random), {"", {3}, 2, true}).cases)
        EXPECT_GE(std::min(listed.job.problem.n, listed.job.problem.k), 1);
    });
  }
}

}  // namespace
}  // namespace gemmflops::test
