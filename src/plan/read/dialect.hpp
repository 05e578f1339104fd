// Other programs' words for a product: their headings, flags and type names.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/read/shape_list.hpp"

namespace gemmflops {

/// "[0]:Trans_A " is transa.
std::string plain_heading(std::string_view heading);

/// The column that another program's heading stands for: one of ours, or one that apply_dialect
/// asks for. Empty if there is none.
std::string_view column_meant_by(std::string_view plain);

/// In our spelling: "torch.bfloat16", "bf16_r" and "CUDA_R_16BF" are "bf16". An unknown name stays.
std::string type_name(std::string_view text);

/// A product's cell in a column. Empty if it has none.
using CellOf = std::function<std::string_view(std::string_view column)>;

struct Translation {
  /// Its sizes were in BLAS's terms, and have changed places.
  bool column_major = false;
  /// What it has, and the case lacks.
  std::vector<std::string> extras;
};

/// Gives a case that has its sizes as written the types, layout and epilogue that its cells name.
/// Throws Unsupported for a type that we lack, unless a flag gives the dtype; and BadInput.
Translation apply_dialect(const CellOf& cell, bool dtype_is_overridden, ListedCase& listed);

/// For a column that we don't read: the field that this cell looks as if it would change.
std::optional<std::string_view> field_changed_by(std::string_view plain, std::string_view cell,
                                                 const ListedCase& listed);

}  // namespace gemmflops
