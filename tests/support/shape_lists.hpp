#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>

#include "core/row.hpp"
#include "plan/read/shape_list.hpp"

namespace gemmflops::test {

/// Each case in words, with its calls: "fp32 nn 1×2×3 (0)|".
inline std::string summary(const ShapeList& list) {
  std::string text;
  for (ListedCase listed : list.cases) {
    listed.job.method = std::make_shared<Method>();
    text += fmt::format("{} ({})|", case_in_words(asked_row(listed.job, {})),
                        listed.job.calls.value_or(0));
  }
  return text;
}

}  // namespace gemmflops::test
