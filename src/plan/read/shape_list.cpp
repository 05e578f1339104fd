#include "plan/read/shape_list.hpp"

#include <array>

#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

class Source {
 public:
  explicit Source(const std::string& name) : file_(name) {}

  [[nodiscard]] std::string_view beginning() const { return file_.chunk(); }
  std::string whole() { return file_.rest(std::size_t{1} << 30); }
  NextChunk chunks() {
    return [this] { return file_.take_chunk(); };
  }

 private:
  InputFile file_;
};

struct Reader {
  bool (*knows)(std::string_view beginning);
  ShapeList (*read)(Source&, const Overridden&);
};

ShapeList read_log(Source& file, const Overridden& /*flags*/) {
  return read_cublas_log(file.chunks());
}

// The first that knows a file reads it. Logs come before the looser formats, which a program's own
// output in them may resemble; and last again, as their first product can be anywhere.
constexpr auto kReaders = std::to_array<Reader>({
    {is_trace, [](Source& file, const Overridden&) { return read_torch_trace(file.chunks()); }},
    {[](std::string_view beginning) { return beginning.empty() || has_shape_header(beginning); },
     [](Source& file, const Overridden& flags) { return read_shape_table(file.whole(), flags); }},
    {is_other_log,
     [](Source& file, const Overridden& flags) { return read_other_log(file.chunks(), flags); }},
    {[](std::string_view beginning) {
       return beginning.find("][cublasLt][") != std::string_view::npos;
     },
     read_log},
    {[](std::string_view beginning) {
       return trim(beginning).starts_with('{') && trim(beginning).ends_with('}') &&
              beginning.find("\"model_type\"") != std::string_view::npos;
     },
     [](Source&, const Overridden&) -> ShapeList {
       throw BadInput("it is a model's config.json; give it to --model");
     }},
    {has_text_table,
     [](Source& file, const Overridden& flags) { return read_text_table(file.whole(), flags); }},
    {is_bare_list, [](Source& file, const Overridden&) { return read_bare_list(file.whole()); }},
    {[](std::string_view) { return true; }, read_log},
});

}  // namespace

ShapeList read_shape_file(const std::string& name, const Overridden& overridden) {
  Source file(name);
  const auto knows = [&](const Reader& reader) { return reader.knows(file.beginning()); };
  return std::ranges::find_if(kReaders, knows)->read(file, overridden);
}

}  // namespace gemmflops
