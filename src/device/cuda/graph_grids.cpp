// Through the driver, since the runtime knows only its own kernels, and a plugin has another.
#include "device/cuda/graph_grids.hpp"

#include <cuda.h>

#include <optional>

#include "device/shared_library.hpp"

namespace gemmflops {
namespace {

std::optional<Grid> grid_of(const SharedLibrary& driver, CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS_v2 launch{};
  if (!driver.succeeds("cuGraphKernelNodeGetParams_v2", node, &launch)) return std::nullopt;
  CUfunction function = launch.func;
  if (function == nullptr && !driver.succeeds("cuKernelGetFunction", &function, launch.kern))
    return std::nullopt;
  Grid grid{.symbol = {},
            .blocks = {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
            .threads = {launch.blockDimX, launch.blockDimY, launch.blockDimZ}};
  const auto read = [&](int& value, CUfunction_attribute attribute) {
    return driver.succeeds("cuFuncGetAttribute", &value, attribute, function);
  };
  const auto threads = static_cast<int>(launch.blockDimX * launch.blockDimY * launch.blockDimZ);
  int static_bytes = 0;
  CUdevice device = 0;
  const bool described =
      read(grid.registers, CU_FUNC_ATTRIBUTE_NUM_REGS) &&
      read(grid.local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) &&
      read(static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) &&
      driver.succeeds("cuOccupancyMaxActiveBlocksPerMultiprocessor", &grid.blocks_per_sm, function,
                      threads, std::size_t{launch.sharedMemBytes}) &&
      driver.succeeds("cuCtxGetDevice", &device) &&
      driver.succeeds("cuDeviceGetAttribute", &grid.most_threads_per_sm,
                      CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device);
  if (!described) return std::nullopt;
  grid.shared_bytes = std::int64_t{static_bytes} + launch.sharedMemBytes;
  const char* symbol = nullptr;
  if (driver.succeeds("cuFuncGetName", &symbol, function) && symbol != nullptr)
    grid.symbol = symbol;
  return grid;
}

}  // namespace

std::vector<Grid> grids_of(cudaGraph_t graph) {
  const SharedLibrary driver("libcuda.so.1");
  std::size_t count = 0;
  if (!driver.succeeds("cuGraphGetNodes", graph, static_cast<CUgraphNode*>(nullptr), &count))
    return {};
  std::vector<CUgraphNode> nodes(count);
  if (!driver.succeeds("cuGraphGetNodes", graph, nodes.data(), &count)) return {};
  std::vector<Grid> grids;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    if (!driver.succeeds("cuGraphNodeGetType", node, &type)) return {};
    // A count that left out a nested graph's kernels would be wrong.
    if (type == CU_GRAPH_NODE_TYPE_GRAPH) return {};
    if (type != CU_GRAPH_NODE_TYPE_KERNEL) continue;
    const std::optional<Grid> grid = grid_of(driver, node);
    if (!grid) return {};
    grids.push_back(*grid);
  }
  return grids;
}

}  // namespace gemmflops
