#include "plan/model/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "core/values.hpp"

namespace gemmflops {
namespace {

/// Null if `object` is none, or lacks the key.
const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(std::string(key));
  return found == object.end() ? kNull : *found;
}

std::string text_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? lower_case(value.get<std::string>()) : "";
}

Json parse_object(std::string_view text) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 32) throw BadInput("it is nested too deeply to be a config.json");
    return true;
  };
  // Python writes these for a float that JSON lacks.
  std::string strict(text);
  for (const char* word : {" -Infinity", " Infinity", " NaN"})
    strict = replace_all(strict, word, " null");
  try {
    return Json::parse(strict, shallow, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw BadInput(fmt::format("not valid JSON:{:.200}", message.substr(message.find(']') + 1)));
  }
}

/// The schemes of compressed-tensors in which both operands have 8 bits.
std::optional<ModelConfig::Arithmetic> compressed(const Json& groups) {
  if (!groups.is_object() || groups.size() != 1) return std::nullopt;
  const Json& weights = member(groups.front(), "weights");
  if (member(weights, "num_bits") != 8 ||
      member(member(groups.front(), "input_activations"), "num_bits") != 8)
    return std::nullopt;
  if (text_of(weights, "type") == "int") return {{Dtype::kInt8}};
  const std::string strategy = text_of(weights, "strategy");
  if (strategy == "group") return std::nullopt;
  return {{Dtype::kFp8, strategy == "block"     ? Scale::kBlock
                        : strategy == "channel" ? Scale::kRow
                                                : Scale::kTensor}};
}

}  // namespace

ModelConfig::ModelConfig(std::string_view text) : keys_(parse_object(text)) {
  multimodal_ = member(keys_, "text_config").is_object();
  if (multimodal_) {
    Json inner = keys_["text_config"];
    for (const char* key : {"model_type", "torch_dtype", "dtype", "quantization_config"}) {
      if (member(inner, key).is_null()) inner[key] = member(keys_, key);
    }
    keys_ = std::move(inner);
  }
  const std::string type = text_of(keys_, "model_type");
  if (type.empty()) throw BadInput("it has no model_type, so it is no Hugging Face config.json");
  family_ = &family_of(type);
  if (!multimodal_) return;
  const Json defaults = Json::parse(family_->defaults);
  for (const auto& item : defaults.items()) {
    if (keys_.emplace(item.key(), Json(item.value())).second)
      assumed_.push_back(item.key() + " " + item.value().dump());
  }
}

std::optional<Side> ModelConfig::find(Keys keys) const {
  for (const std::string_view key : keys) {
    const Json& value = member(keys_, key);
    if (value.is_null() || value == 0) continue;
    const double size = value.is_number() ? value.get<double>() : 0;
    if (size < 1 || size > real(kMaxExtent) || size != std::floor(size)) {
      throw BadInput(fmt::format("{} is {:.40}, and must be a whole number from 1 to {}", key,
                                 json_text(value), kMaxExtent));
    }
    return Side{key, static_cast<Index>(size)};
  }
  return std::nullopt;
}

Side ModelConfig::get(Keys keys) const {
  if (const std::optional<Side> side = find(keys)) return *side;
  throw BadInput(fmt::format("it gives no {}", fmt::join(keys, " or ")));
}

Index ModelConfig::number(Keys keys, Index usual) const {
  return find(keys).value_or(Side{"", usual}).value;
}

Json ModelConfig::list(std::string_view key) const {
  return member(keys_, key).is_array() ? member(keys_, key) : Json::array();
}

ModelConfig::Arithmetic ModelConfig::plain(std::vector<std::string>& notices) const {
  for (const char* key : {"dtype", "torch_dtype"}) {
    const std::string name = replace_all(text_of(keys_, key), "torch.", "");
    if (name.empty() || name == "auto") continue;
    return {blaming(key, [&] { return parse_dtype(name); })};
  }
  // What is saved quantised computes in 16 bits.
  const Dtype dtype =
      member(keys_, "quantization_config").is_object() ? Dtype::kBf16 : Dtype::kFp32;
  notices.push_back(fmt::format("it names no dtype, so {} stands in; see --dtype", name_of(dtype)));
  return {dtype};
}

std::optional<ModelConfig::Arithmetic> ModelConfig::quantised(
    std::vector<std::string>& warnings) const {
  const Json& settings = member(keys_, "quantization_config");
  if (!settings.is_object()) return std::nullopt;
  const std::string method = text_of(settings, "quant_method");
  const Json& block = member(settings, "weight_block_size");
  if (method == "fp8" && block == Json{kScaleBlock, kScaleBlock})
    return {{Dtype::kFp8, Scale::kBlock}};
  if ((method == "fp8" && block.is_null()) || text_of(settings, "quant_algo") == "fp8")
    return {{Dtype::kFp8, Scale::kTensor}};
  if (method == "fbgemm_fp8") return {{Dtype::kFp8, Scale::kRow}};
  if (const auto arithmetic = compressed(member(settings, "config_groups"))) return arithmetic;
  warnings.push_back(fmt::format(
      "its quantisation, '{:.40}', is left out, as we have no such product; the weights are "
      "measured unquantised",
      method));
  return std::nullopt;
}

}  // namespace gemmflops
