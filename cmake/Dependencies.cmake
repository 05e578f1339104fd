# Each library is taken from the system if it is there. If not, a pinned release is fetched.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

function(gemmflops_fetch name archive sha256)
  message(NOTICE "gemmflops: ${name} is not installed; fetching ${archive}")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Lets the variables that are set below override options.
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
    set(keep_its_warnings_out SYSTEM)
  endif()
  FetchContent_Declare(${name} URL https://github.com/${archive} URL_HASH SHA256=${sha256}
                       ${keep_its_warnings_out})
  FetchContent_MakeAvailable(${name})
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)

find_package(fmt 9 QUIET)
if(NOT fmt_FOUND)
  gemmflops_fetch(fmt fmtlib/fmt/archive/12.2.0.tar.gz
    8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
endif()

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  gemmflops_fetch(CLI11 CLIUtils/CLI11/archive/v2.7.2.tar.gz
    46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
endif()

find_package(nlohmann_json 3.10 QUIET)
if(NOT nlohmann_json_FOUND)
  gemmflops_fetch(nlohmann_json nlohmann/json/archive/v3.12.0.tar.gz
    4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187)
endif()

find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  enable_language(C)
  set(ZLIB_BUILD_EXAMPLES OFF)
  set(SKIP_INSTALL_ALL ON)
  gemmflops_fetch(zlib madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
    9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

# The one that is optional: only -o FILE.xlsx needs it.
find_library(XLSXWRITER_LIBRARY xlsxwriter)
find_path(XLSXWRITER_INCLUDE_DIR xlsxwriter.h)

if(GEMMFLOPS_TESTS)
  find_package(GTest 1.11 CONFIG QUIET)
  if(NOT TARGET GTest::gtest_main)
    set(INSTALL_GTEST OFF)
    set(BUILD_GMOCK OFF)
    gemmflops_fetch(googletest google/googletest/archive/refs/tags/v1.17.0.tar.gz
      65fab701d9829d38cb77c14acdc431d2108bfdbf8979e40eb8ae567edf10b27c)
  endif()
endif()

# OpenBLAS unless -DBLA_VENDOR names another. A system's unnamed BLAS is often the unoptimised
# reference one, which would make a baseline that anything beats.
add_library(gemmflops_blas INTERFACE)
if(DEFINED BLA_VENDOR)
  find_package(BLAS REQUIRED)
else()
  set(BLA_VENDOR OpenBLAS)
  find_package(BLAS QUIET)
endif()
if(BLAS_FOUND)
  target_link_libraries(gemmflops_blas INTERFACE BLAS::BLAS)
else()
  enable_language(C ASM)
  set(BUILD_WITHOUT_LAPACK ON)
  set(BUILD_WITHOUT_CBLAS ON)
  set(BUILD_TESTING OFF)
  set(BUILD_SINGLE ON)
  set(BUILD_DOUBLE ON)
  set(NOFORTRAN 1)
  gemmflops_fetch(OpenBLAS OpenMathLib/OpenBLAS/archive/v0.3.34.tar.gz
    cd7e129868320cc2d033afa920e31202dfe0b8066a5b66661900ccc0f197dfed)
  target_link_libraries(gemmflops_blas INTERFACE openblas_static)
  # We refer to it weakly, which pulls nothing out of a static library.
  target_link_options(gemmflops_blas INTERFACE LINKER:--undefined=openblas_get_config)
endif()
