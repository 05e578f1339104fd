#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace gemmflops {

/// A map that keeps its values in the order in which their keys first came.
template <class Value>
class Groups {
 public:
  Value& operator[](const std::string& key) {
    const auto [entry, added] = positions_.try_emplace(key, values_.size());
    return added ? values_.emplace_back() : values_[entry->second];
  }

  [[nodiscard]] std::vector<Value>& values() { return values_; }

 private:
  std::unordered_map<std::string, std::size_t> positions_;
  std::vector<Value> values_;
};

}  // namespace gemmflops
