# The wheel's side of the build. It builds the program as a project of its own, so that
# $GEMMFLOPS_BUILD_DIR can name a build that is already there, and is left as it is configured.
cmake_minimum_required(VERSION 3.22)
project(gemmflops_wheel LANGUAGES NONE)

set(program_build "$ENV{GEMMFLOPS_BUILD_DIR}")
if(NOT program_build)
  set(program_build ${PROJECT_BINARY_DIR}/program)
endif()
if(NOT EXISTS ${program_build}/CMakeCache.txt)
  set(options -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DGEMMFLOPS_TESTS=OFF)
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR}/.. -B ${program_build} ${options}
  COMMAND_ERROR_IS_FATAL ANY)

include(ProcessorCount)
ProcessorCount(cores)
add_custom_target(program ALL USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} --build ${program_build} --target gemmflops --parallel ${cores})

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]]
  --install [[${program_build}]] --component product --strip --prefix \${CMAKE_INSTALL_PREFIX}/gemmflops)")
