# What all our targets compile with.
add_library(gemmflops_options INTERFACE)
target_include_directories(gemmflops_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(gemmflops_options INTERFACE
  GEMMFLOPS_CUDA_VERSION=${GEMMFLOPS_CUDA_VERSION})
target_compile_options(gemmflops_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
# GCC 12 sees overlapping copies in std::string's own code (GCC bug 105651).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(gemmflops_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(GEMMFLOPS_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(gemmflops_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
  target_compile_definitions(gemmflops_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(gemmflops_options INTERFACE ${sanitizers})
endif()
if(GEMMFLOPS_WERROR)
  target_compile_options(gemmflops_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror;-Xptxas=--warn-on-spills>")
  list(PREPEND CMAKE_CUDA_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/scripts/strict-nvcc)
endif()
