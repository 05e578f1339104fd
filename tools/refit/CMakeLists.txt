# The programs behind scripts/refit. Like the tests, they are for those who work on gemmflops.
add_library(refit STATIC timings.cpp)
target_link_libraries(refit PUBLIC gemmflops_lib)

add_executable(fit_rule fit.cpp)
target_link_libraries(fit_rule PRIVATE refit)

if(GEMMFLOPS_CUDA_VERSION)
  add_executable(time_tilings sweep.cpp)
  target_link_libraries(time_tilings PRIVATE refit)
endif()
