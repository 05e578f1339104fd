# Enables CUDA if a toolkit is found, and sets GEMMFLOPS_CUDA_VERSION: 13000 for 13.0, 0 for none.
set(GEMMFLOPS_CUDA_VERSION 0)
set(GEMMFLOPS_CARDS "$ENV{GEMMFLOPS_CARDS}" CACHE INTERNAL "The cards of this build; empty for all")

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
set(every_architecture 75-real 80-real 90)
set(GEMMFLOPS_MMA_ARCHITECTURES 80-real 90)
set(GEMMFLOPS_WGMMA ON)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES ${every_architecture} CACHE STRING "CUDA architectures")
endif()

# scripts/run names its machine's compute capabilities, such as "8.6 9.0", and gets only the part of
# that code which they run. They are in the environment, so that plain CMake goes back to all cards.
if(GEMMFLOPS_CARDS AND "${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${every_architecture}")
  string(REPLACE " " ";" cards "${GEMMFLOPS_CARDS}")
  set(needed "")
  foreach(card IN LISTS cards)
    if(card VERSION_LESS 8.0)
      list(APPEND needed 75)
    elseif(card VERSION_LESS 9.0)
      list(APPEND needed 80)
    elseif(card VERSION_EQUAL 9.0)
      list(APPEND needed 90)
    else()
      list(APPEND needed 90-virtual)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES needed)
  if(90 IN_LIST needed)
    list(REMOVE_ITEM needed 90-virtual)
  else()
    set(GEMMFLOPS_WGMMA OFF)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${needed})
  # 7.5 can't run the mma kernel, whose PTX is then only there to be linked.
  list(TRANSFORM needed REPLACE ^75$ 80-virtual OUTPUT_VARIABLE GEMMFLOPS_MMA_ARCHITECTURES)
  if(80 IN_LIST needed)
    list(REMOVE_ITEM GEMMFLOPS_MMA_ARCHITECTURES 80-virtual)
  endif()
  message(NOTICE "gemmflops: building for compute capability ${GEMMFLOPS_CARDS} alone.")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12.0 REQUIRED)
math(EXPR GEMMFLOPS_CUDA_VERSION "${CUDAToolkit_VERSION_MAJOR} * 1000 + ${CUDAToolkit_VERSION_MINOR} * 10")

# CMake before 3.25.2 doesn't know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
