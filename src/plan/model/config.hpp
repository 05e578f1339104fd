// A Hugging Face config.json, as far as it describes the text model.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.hpp"
#include "plan/model/families.hpp"
#include "util/json.hpp"

namespace gemmflops {

/// Its methods throw BadInput, naming the key.
class ModelConfig {
 public:
  /// The spellings of one key, which must outlive the run.
  using Keys = std::initializer_list<std::string_view>;

  struct Arithmetic {
    Dtype dtype;
    Scale scale = Scale::kNone;
  };

  explicit ModelConfig(std::string_view text);

  [[nodiscard]] const Family& family() const { return *family_; }

  /// Empty for a key that is absent, null or 0.
  [[nodiscard]] std::optional<Side> find(Keys keys) const;
  [[nodiscard]] Side get(Keys keys) const;
  [[nodiscard]] Index number(Keys keys, Index usual) const;
  /// Empty if there is none.
  [[nodiscard]] Json list(std::string_view key) const;

  /// Of the matrices that are never quantised: the head and the routers.
  [[nodiscard]] Arithmetic plain(std::vector<std::string>& notices) const;
  /// Of the others. Empty, perhaps with a warning, if it is the same.
  [[nodiscard]] std::optional<Arithmetic> quantised(std::vector<std::string>& warnings) const;

  [[nodiscard]] bool is_multimodal() const { return multimodal_; }
  /// The keys that the family's defaults have filled in.
  [[nodiscard]] const std::vector<std::string>& assumed() const { return assumed_; }

 private:
  Json keys_;
  const Family* family_ = nullptr;
  bool multimodal_ = false;
  std::vector<std::string> assumed_;
};

}  // namespace gemmflops
