include(GoogleTest)

add_library(test_support STATIC
  support/cases.cpp support/planted_cpu.cpp support/products.cpp support/rows.cpp
  support/scripted_gpu.cpp support/shell.cpp)
target_link_libraries(test_support PUBLIC gemmflops_lib refit GTest::gtest)
if(GEMMFLOPS_CUDA_VERSION)
  target_sources(test_support PRIVATE cuda/planted_gpu.cu)
endif()

# The product with planted kernels and scripted devices, for what only a whole process can show.
add_executable(gemmflops_rig support/rig.cpp)
target_link_libraries(gemmflops_rig PRIVATE gemmflops_cli test_support)

# What a build for a card without wgmma links, so that a missing stand-in shows on any machine.
if(GEMMFLOPS_CUDA_VERSION AND GEMMFLOPS_WGMMA)
  add_executable(gemmflops_without_wgmma ../kernels/cuda/without_wgmma.cpp
    $<TARGET_OBJECTS:gemmflops> $<TARGET_OBJECTS:gemmflops_cli> $<TARGET_OBJECTS:gemmflops_lib>)
  get_target_property(libraries gemmflops_lib LINK_LIBRARIES)
  target_link_libraries(gemmflops_without_wgmma PRIVATE ${libraries} CLI11::CLI11)
endif()

# scripts/fuzz links it. Here it is only kept compiling.
add_library(fuzz_target OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_target PRIVATE gemmflops_lib)

# Stands in for the driver's two libraries.
add_library(fake_driver SHARED support/fake_driver.cpp)
target_link_libraries(fake_driver PRIVATE gemmflops_options)
set(fake_folder ${CMAKE_CURRENT_BINARY_DIR}/fake)
add_custom_command(TARGET fake_driver POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${fake_folder}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:fake_driver> ${fake_folder}/libcuda.so.1
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:fake_driver> ${fake_folder}/libnvidia-ml.so.1)

function(add_gemmflops_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE GEMMFLOPS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0)  # Halves their build time.
  add_dependencies(${name} gemmflops gemmflops_rig fake_driver)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 600)
endfunction()

add_gemmflops_tests(unit_tests unit/*.cpp)
add_gemmflops_tests(cli_tests cli/*.cpp)
# These run on the CPU, and again on the GPU where there is one.
if(GEMMFLOPS_CUDA_VERSION)
  add_gemmflops_tests(device_tests device/*.cpp cuda/*.cpp)
else()
  add_gemmflops_tests(device_tests device/*.cpp)
endif()
