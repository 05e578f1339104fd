#include "plan/read/shape_list.hpp"

#include <utility>

#include "util/input_file.hpp"

namespace gemmflops {

ShapeList read_shape_file(const std::string& name) {
  InputFile file(name);
  if (file.chunk().empty() || has_shape_header(file.chunk())) {
    return read_shape_table(file.rest(std::size_t{1} << 30));
  }
  return read_cublas_log([&file, first = true]() mutable {
    if (!std::exchange(first, false)) file.advance();
    return file.chunk();
  });
}

}  // namespace gemmflops
