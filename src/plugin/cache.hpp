// The builds of `--define`, kept in the user's cache folder for a month after their last use. A
// cache that can't be read or written only costs time.
#pragma once

#include <filesystem>
#include <string>

namespace gemmflops {

/// False if it has none.
bool copy_from_cache(const std::string& key, const std::filesystem::path& library);

void copy_to_cache(const std::string& key, const std::filesystem::path& library);

}  // namespace gemmflops
