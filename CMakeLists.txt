cmake_minimum_required(VERSION 3.22)
project(gemmflops VERSION 0.2.0 LANGUAGES CXX)

option(GEMMFLOPS_CUDA "Build the GPU side, if a CUDA Toolkit is found" ON)
option(GEMMFLOPS_TESTS "Build the tests" ON)
option(GEMMFLOPS_SANITIZE "Build the host code with AddressSanitizer and UBSan" OFF)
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

# What lies in a cuda/ folder needs the toolkit. The choice of tiling and cuBLAS's plain arithmetic
# don't, and are tested without.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  src/*.cpp src/*.cu kernels/*.cpp kernels/*.cu)
set(gpu_sources ${sources})
list(FILTER gpu_sources INCLUDE REGEX /cuda/)
list(FILTER gpu_sources EXCLUDE REGEX "/tiling/|/cublas/(call_list|refusal)")
list(REMOVE_ITEM sources ${gpu_sources})
add_library(gemmflops_lib STATIC ${sources})
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench-configs/*.json)
embed_files(gemmflops_lib shipped_suites ${suites})
embed_files(gemmflops_lib plugin_headers ${PROJECT_SOURCE_DIR}/include/gemmflops_plugin.h)
file(GLOB python_host CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/gemmflops_host/*.py)
embed_files(gemmflops_lib python_host ${python_host})
target_link_libraries(gemmflops_lib
  PUBLIC gemmflops_options fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX ZLIB::ZLIB gemmflops_blas ${CMAKE_DL_LIBS})
include(cmake/OneDnn.cmake)

if(XLSXWRITER_LIBRARY AND XLSXWRITER_INCLUDE_DIR)
  target_link_libraries(gemmflops_lib PRIVATE ${XLSXWRITER_LIBRARY})
  set_source_files_properties(src/results/workbook.cpp PROPERTIES
    COMPILE_DEFINITIONS GEMMFLOPS_XLSX COMPILE_OPTIONS "-idirafter;${XLSXWRITER_INCLUDE_DIR}")
else()
  message(NOTICE "gemmflops: libxlsxwriter is not installed, so this build writes no .xlsx files.")
endif()

# The compensated reference needs each rounding where it is written; the others need fused ones.
set_source_files_properties(src/device/cpu/cpu_reference.cpp src/probe/precision.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(src/device/cuda/cuda_reference.cu
  PROPERTIES COMPILE_OPTIONS --fmad=false)
set_source_files_properties(src/device/cpu/loops.cpp kernels/cpu/tiled.cpp
  kernels/cpu/tuned/unit.cpp
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-O3")
# The same inputs with every instruction set, from a loop that errno would keep scalar.
set_source_files_properties(src/device/cpu/cpu_fill.cpp
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;-O3")

if(GEMMFLOPS_CUDA_VERSION)
  # Only these have architectures of their own.
  set(hopper_sources ${gpu_sources})
  list(FILTER hopper_sources INCLUDE REGEX "cuda/(wgmma|(persistent|dmma|ffma|split)/)")
  list(REMOVE_ITEM gpu_sources ${hopper_sources})
  if(GEMMFLOPS_WGMMA)
    list(REMOVE_ITEM gpu_sources kernels/cuda/without_wgmma.cpp)
    add_library(hopper_kernels OBJECT ${hopper_sources})
    target_link_libraries(hopper_kernels PRIVATE gemmflops_options fmt::fmt)
    target_include_directories(hopper_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    set_target_properties(hopper_kernels PROPERTIES CUDA_ARCHITECTURES 90a-real)
    target_sources(gemmflops_lib PRIVATE $<TARGET_OBJECTS:hopper_kernels>)
  endif()
  target_sources(gemmflops_lib PRIVATE ${gpu_sources})
  target_link_libraries(gemmflops_lib PUBLIC CUDA::cudart_static)
  # cuBLASLt is loaded at run time, from a folder that is seldom on the loader's path.
  get_filename_component(cublas_folder ${CUDA_cublasLt_LIBRARY} DIRECTORY)
  target_link_options(gemmflops_lib INTERFACE LINKER:-rpath,${cublas_folder})
  target_include_directories(gemmflops_lib SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

file(GLOB commands CONFIGURE_DEPENDS cmd/*.cpp)
list(FILTER commands EXCLUDE REGEX /main.cpp$)
add_library(gemmflops_cli STATIC ${commands})
target_link_libraries(gemmflops_cli PUBLIC gemmflops_lib PRIVATE CLI11::CLI11)

# None of this is timed, and -O3 would make it little faster for half as much compiling again.
set(unhurried ${sources} ${commands})
list(FILTER unhurried INCLUDE REGEX
  "^src/(analyze|report|results|run)/|^src/plan/[^/]*$|^src/plan/model/|/cmd/[^/]*$")
set_property(SOURCE ${unhurried} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# Reading these takes a quarter of the host code's build. Files with options of their own for
# arithmetic can't share them.
foreach(target gemmflops_lib gemmflops_cli)
  foreach(header algorithm array chrono cmath filesystem functional map memory optional set span
          string vector fmt/format.h fmt/ranges.h)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endforeach()
set(arithmetic ${sources})
list(FILTER arithmetic INCLUDE REGEX "/cpu/|/probe/precision")
set_source_files_properties(${arithmetic} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_executable(gemmflops cmd/main.cpp)
target_link_libraries(gemmflops PRIVATE gemmflops_cli)
include(cmake/Install.cmake)

if(GEMMFLOPS_TESTS)
  enable_testing()
  add_subdirectory(tools/refit)
  add_subdirectory(tests)
endif()
