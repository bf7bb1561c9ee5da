find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND OR DEFORMJIT_SANITIZE)
  message(STATUS "The microbenchmark is off: it needs Google Benchmark, and no sanitizers")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS micro/*.cpp)
add_executable(deformjit-microbench ${sources})
target_link_libraries(deformjit-microbench PRIVATE deformjit-run benchmark::benchmark)
# The loops that kernels are compared with are optimised as the server is.
set_source_files_properties(micro/Loops.cpp micro/Deforming.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(deformjit-microbench PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
