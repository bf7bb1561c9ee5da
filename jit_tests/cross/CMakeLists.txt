# Builds bin/run-image-TARGET for each other target whose GCC is installed.

add_executable(write-outline write-outline.cpp)
target_link_libraries(write-outline PRIVATE deformjit-compiler)
# Never built here: it tells clang-tidy how the runner is compiled.
add_library(run-image OBJECT EXCLUDE_FROM_ALL run-image.cpp)
target_link_libraries(run-image PRIVATE deformjit-run)
if(DEFORMJIT_SANITIZE)
  return()
endif()

include(ExternalProject)
foreach(target IN ITEMS aarch64 s390x)
  find_program(DEFORMJIT_GCC_${target} ${target}-linux-gnu-gcc)
  find_program(DEFORMJIT_GXX_${target} ${target}-linux-gnu-g++)
  if(NOT DEFORMJIT_GXX_${target})
    continue()
  endif()
  ExternalProject_Add(run-image-${target}
    SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/target"
    CMAKE_CACHE_ARGS
      -DCMAKE_SYSTEM_NAME:STRING=Linux
      -DCMAKE_SYSTEM_PROCESSOR:STRING=${target}
      "-DCMAKE_C_COMPILER:FILEPATH=${DEFORMJIT_GCC_${target}}"
      "-DCMAKE_CXX_COMPILER:FILEPATH=${DEFORMJIT_GXX_${target}}"
      "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=${CMAKE_CXX_COMPILER_LAUNCHER}"
      "-DHOST_BUILD:PATH=${PROJECT_BINARY_DIR}"
      "-DLLVM_INCLUDE_DIRS:STRING=${LLVM_INCLUDE_DIRS}"
    DEPENDS deformjit-build-id
    BUILD_ALWAYS ON
    INSTALL_COMMAND ""
    LOG_CONFIGURE ON
    LOG_BUILD ON
    LOG_OUTPUT_ON_FAILURE ON)
endforeach()
