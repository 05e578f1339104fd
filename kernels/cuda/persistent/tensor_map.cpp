#include "kernels/cuda/persistent/tensor_map.hpp"

#include <array>

#include "device/cuda/runtime.hpp"

namespace gemmflops::gpu {
namespace {

using Encode = decltype(&cuTensorMapEncodeTiled);

// Asked of the runtime and not linked, so that the program starts without a driver.
Encode find_encoder() {
  constexpr const char* kName = "cuTensorMapEncodeTiled";
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  CHECK_CUDA(cudaGetDriverEntryPointByVersion(kName, &function, 12000, cudaEnableDefault, nullptr));
#else
  CHECK_CUDA(cudaGetDriverEntryPoint(kName, &function, cudaEnableDefault, nullptr));
#endif
  if (function == nullptr) throw DeviceError(std::string("the driver has no ") + kName);
  return reinterpret_cast<Encode>(function);
}

CUtensorMapDataType type_of_size(Index bytes) {
  if (bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (bytes == 8) return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  return bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

}  // namespace

CUtensorMap make_tensor_map(const void* first, const MatrixDesc& matrices, int box_bytes,
                            int box_lines, bool swizzles) {
  static const Encode kEncode = find_encoder();
  const auto wide = [](Index value) { return static_cast<cuuint64_t>(value); };
  const std::array extents{wide(matrices.line_length()), wide(matrices.lines()),
                           wide(matrices.batch)};
  const std::array strides{wide(matrices.pitch_bytes()), wide(matrices.matrix_bytes())};
  const std::array<cuuint32_t, 3> box{static_cast<cuuint32_t>(box_bytes / matrices.element_bytes()),
                                      static_cast<cuuint32_t>(box_lines), 1};
  const std::array<cuuint32_t, 3> every_element{1, 1, 1};
  CUtensorMap map{};
  const CUresult result = kEncode(
      &map, type_of_size(matrices.element_bytes()), 3, const_cast<void*>(first), extents.data(),
      strides.data(), box.data(), every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      !swizzles          ? CU_TENSOR_MAP_SWIZZLE_NONE
      : box_bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B
                         : CU_TENSOR_MAP_SWIZZLE_64B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    throw DeviceError("error " + std::to_string(result) + " from cuTensorMapEncodeTiled");
  }
  return map;
}

}  // namespace gemmflops::gpu
