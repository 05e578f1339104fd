// What a config.json leaves to its model_type.
#pragma once

#include <cstdint>
#include <string_view>

namespace gemmflops {

struct Family {
  enum Trait : std::uint8_t {
    /// The feed-forward block has a gate beside its up-projection.
    kGated = 1,
    kExperts = 2,
    /// Keys and values come from a low-rank latent.
    kLatent = 4,
    /// Its shared expert's output is weighted by a gate of its own.
    kSharedGate = 8,
    /// It has a vocabulary head only for masked tokens, behind one more dense layer.
    kEncoder = 16,
    /// Without a key for it, the feed-forward width is four times the hidden size.
    kFourfold = 32,
  };

  /// Between spaces.
  std::string_view model_types;
  unsigned traits;
  /// A JSON object. A text_config is saved without the keys that have these values.
  std::string_view defaults = "{}";

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
};

/// Throws BadInput for one that we lack, with the way out.
const Family& family_of(std::string_view model_type);

}  // namespace gemmflops
