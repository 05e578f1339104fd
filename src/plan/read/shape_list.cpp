#include "plan/read/shape_list.hpp"

#include <array>

#include "util/input_file.hpp"

namespace gemmflops {
namespace {

struct Reader {
  bool (*knows)(std::string_view beginning);
  ShapeList (*read)(InputFile&);
};

// The first that knows a file reads it. A log comes last, as its first product can be anywhere.
constexpr auto kReaders = std::to_array<Reader>({
    {[](std::string_view beginning) { return beginning.empty() || has_shape_header(beginning); },
     [](InputFile& file) { return read_shape_table(file.rest(std::size_t{1} << 30)); }},
    {[](std::string_view) { return true; },
     [](InputFile& file) { return read_cublas_log([&] { return file.take_chunk(); }); }},
});

}  // namespace

ShapeList read_shape_file(const std::string& name) {
  InputFile file(name);
  const auto knows = [&](const Reader& reader) { return reader.knows(file.chunk()); };
  return std::ranges::find_if(kReaders, knows)->read(file);
}

}  // namespace gemmflops
