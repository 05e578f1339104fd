cmake_minimum_required(VERSION 3.22)
project(gemmflops VERSION 0.1.0 LANGUAGES CXX)

option(GEMMFLOPS_CUDA "Build the GPU side, if a CUDA Toolkit is found" ON)
option(GEMMFLOPS_TESTS "Build the tests" ON)
option(GEMMFLOPS_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Options.cmake)

configure_file(src/core/version.hpp.in generated/core/version.hpp @ONLY)

add_library(gemmflops_lib STATIC
  src/core/csv.cpp
  src/core/environment.cpp
  src/core/input_file.cpp
  src/core/row.cpp
  src/core/text.cpp
  src/plan/cublas_call.cpp
  src/plan/cublas_log.cpp
  src/plan/method.cpp
  src/plan/plan.cpp
  src/plan/request.cpp
  src/plan/shape_list.cpp
  src/plan/shape_table.cpp
  src/plan/sizes.cpp
  src/plan/suite.cpp
  src/plan/values.cpp
  src/device/device.cpp
  src/device/nvml.cpp
  src/device/open.cpp
  src/device/peak.cpp
  src/device/cpu/blas_library.cpp
  src/device/cpu/cpu_device.cpp
  src/device/cpu/cpu_reference.cpp
  src/device/cpu/loops.cpp
  src/device/cpu/system.cpp
  src/measure/endurance.cpp
  src/measure/forecast.cpp
  src/measure/limits.cpp
  src/measure/measure.cpp
  src/measure/outcome.cpp
  src/measure/rotation.cpp
  src/measure/sampler.cpp
  src/measure/trial.cpp
  src/measure/verify.cpp
  src/measure/workload.cpp
  src/probe/facts.cpp
  src/probe/precision.cpp
  src/probe/rates.cpp
  src/analyze/check.cpp
  src/analyze/compare.cpp
  src/report/cells.cpp
  src/report/csv_rows.cpp
  src/report/drawing.cpp
  src/report/explain.cpp
  src/report/formats.cpp
  src/report/json_rows.cpp
  src/report/page.cpp
  src/report/ranking.cpp
  src/report/reading.cpp
  src/report/result_tables.cpp
  src/report/roofline_chart.cpp
  src/report/row_columns.cpp
  src/report/series.cpp
  src/report/speed_chart.cpp
  src/report/typeset.cpp
  src/run/child_process.cpp
  src/run/console.cpp
  src/run/dry_run.cpp
  src/run/estimate.cpp
  src/run/placement.cpp
  src/run/plugin_build.cpp
  src/run/plugins.cpp
  src/run/progress.cpp
  src/run/rank.cpp
  src/run/result_file.cpp
  src/run/resume.cpp
  src/run/run.cpp
  src/run/supervisor.cpp
  src/run/worker.cpp
  kernels/plugin.cpp
  kernels/registry.cpp
  kernels/cpu/blas.cpp
  kernels/cpu/naive.cpp
  kernels/cpu/tiled.cpp
  kernels/cuda/tilings.cpp
  kernels/cuda/wgmma/cost.cpp)
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench-configs/*.json)
embed_files(gemmflops_lib shipped_suites ${suites})
embed_files(gemmflops_lib plugin_headers ${PROJECT_SOURCE_DIR}/include/gemmflops_plugin.h)
target_link_libraries(gemmflops_lib
  PUBLIC gemmflops_options fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX gemmflops_blas ${CMAKE_DL_LIBS})

# The compensated reference needs each rounding where it is written; the others need fused ones.
set_source_files_properties(src/device/cpu/cpu_reference.cpp src/probe/precision.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(src/device/cuda/cuda_reference.cu
  PROPERTIES COMPILE_OPTIONS --fmad=false)
set_source_files_properties(src/device/cpu/loops.cpp kernels/cpu/tiled.cpp
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-O3")

# Kernels whose instructions only some architectures have.
function(add_kernels_for name architectures)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE gemmflops_options)
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  target_sources(gemmflops_lib PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(GEMMFLOPS_CUDA_VERSION)
  target_sources(gemmflops_lib PRIVATE
    src/device/cuda/cublas_library.cpp
    src/device/cuda/cuda_batch.cpp
    src/device/cuda/cuda_device.cpp
    src/device/cuda/cuda_info.cpp
    src/device/cuda/cuda_reference.cu
    src/device/cuda/timer.cu
    src/probe/cuda/facts.cpp
    src/probe/cuda/functions.cu
    src/probe/cuda/gpu_loops.cpp
    src/probe/cuda/plain_loops.cu
    kernels/cuda/cublas.cpp
    kernels/cuda/naive.cu
    kernels/cuda/register.cu
    kernels/cuda/repack.cu
    kernels/cuda/split.cpp
    kernels/cuda/split_k.cu
    kernels/cuda/tiled.cu
    kernels/cuda/tuned.cpp
    kernels/cuda/wgmma/launcher.cpp
    kernels/cuda/wgmma/tensor_map.cpp)
  add_kernels_for(ampere_kernels "80-real;90" kernels/cuda/mma.cu src/probe/cuda/mma_loops.cu)
  add_kernels_for(hopper_kernels 90a-real
    kernels/cuda/wgmma/wgmma.cu kernels/cuda/split_planes.cu src/probe/cuda/wgmma_loops.cu)
  target_link_libraries(gemmflops_lib PUBLIC CUDA::cudart_static)
  # cuBLASLt is loaded at run time, from a folder that is seldom on the loader's path.
  get_filename_component(cublas_folder ${CUDA_cublasLt_LIBRARY} DIRECTORY)
  target_link_options(gemmflops_lib INTERFACE LINKER:-rpath,${cublas_folder})
  target_include_directories(gemmflops_lib SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

add_library(gemmflops_cli STATIC
  cmd/check.cpp
  cmd/cli.cpp
  cmd/common.cpp
  cmd/compare.cpp
  cmd/device.cpp
  cmd/kernels.cpp
  cmd/measure.cpp
  cmd/precision.cpp
  cmd/report.cpp)
target_link_libraries(gemmflops_cli PUBLIC gemmflops_lib PRIVATE CLI11::CLI11)

add_executable(gemmflops cmd/main.cpp)
target_link_libraries(gemmflops PRIVATE gemmflops_cli)
include(cmake/Install.cmake)

if(GEMMFLOPS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
