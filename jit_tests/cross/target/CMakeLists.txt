# Configured by the directory above, once for each cross compiler.

cmake_minimum_required(VERSION 3.20)
project(run-image LANGUAGES C CXX)

set(top "${PROJECT_SOURCE_DIR}/../../..")
set(run "${top}/tools/deformjit-gen/Run")
file(GLOB library CONFIGURE_DEPENDS "${top}/lib/Runtime/*.c"
     "${top}/lib/Description/HelperTable.cpp" "${top}/lib/Description/Layout.cpp")
file(GLOB runner CONFIGURE_DEPENDS "${run}/*.cpp")
add_executable(run-image ../run-image.cpp ${runner} ${library})
set_source_files_properties(${library} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(run-image PRIVATE "${top}/include" "${run}" "${HOST_BUILD}/lib")
# Description.h includes LLVM's headers, but nothing here links to it.
target_include_directories(run-image SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(run-image PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
target_compile_options(run-image PRIVATE $<$<COMPILE_LANGUAGE:C>:-O2>)
target_link_options(run-image PRIVATE -static)
set_target_properties(run-image PROPERTIES
  CXX_STANDARD 17
  # Parsing the headers once takes a third of the time.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME run-image-${CMAKE_SYSTEM_PROCESSOR}
  RUNTIME_OUTPUT_DIRECTORY "${HOST_BUILD}/bin")
