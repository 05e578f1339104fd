// cuBLASLt is loaded when first used: linked, it would add 200 MB to every command, and `report`,
// `compare` and `check` would not start on a machine without the CUDA Toolkit.
#pragma once

#include <filesystem>
#include <string>

namespace gemmflops {

/// In place of the one on the loader's path, for this process and its children. Loads nothing yet.
void use_cublas_file(const std::filesystem::path& file);

// These throw Unsupported if the library won't load.

/// From cuBLASLt or, for a name without its prefix, from cuBLAS.
void* cublas_symbol(const char* name);

/// "cuBLASLt 13.1.0", by the library's own word.
std::string cublas_version();

}  // namespace gemmflops
