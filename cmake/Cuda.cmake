# Enables CUDA if a toolkit is found, and sets GEMMFLOPS_CUDA_VERSION: 13000 for 13.0, 0 for none.
set(GEMMFLOPS_CUDA_VERSION 0)

if(GEMMFLOPS_CUDA AND NOT CMAKE_CUDA_COMPILER)
  # NVIDIA's installers leave nvcc off the PATH.
  find_program(GEMMFLOPS_NVCC NAMES $ENV{CUDACXX} nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(GEMMFLOPS_NVCC)
    set(CMAKE_CUDA_COMPILER ${GEMMFLOPS_NVCC} CACHE FILEPATH "CUDA compiler")
  endif()
endif()

if(NOT GEMMFLOPS_CUDA)
  message(NOTICE "gemmflops: GEMMFLOPS_CUDA is off, so this build measures the CPU alone.")
  return()
elseif(NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "gemmflops: no CUDA Toolkit was found, so this build measures the CPU alone. "
                 "Put nvcc on the PATH to add the GPU.")
  return()
endif()

# Machine code for 7.5, 8.x and 9.0, and PTX that the driver compiles for every later card.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
math(EXPR GEMMFLOPS_CUDA_VERSION "${CUDAToolkit_VERSION_MAJOR} * 1000 + ${CUDAToolkit_VERSION_MINOR} * 10")

# CMake before 3.25.2 doesn't know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
