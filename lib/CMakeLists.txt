# Dependencies run one way: Backend -> CodeGen -> Description. Runtime needs
# none of them, nor LLVM, and is all that the provider links.

file(GLOB runtime_sources CONFIGURE_DEPENDS Runtime/*.c)
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS Backend/*.cpp CodeGen/*.cpp Description/*.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h "${PROJECT_SOURCE_DIR}/include/deformjit/*")

set(identified ${runtime_sources} ${compiler_sources} ${headers})
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/BuildId.h")
add_custom_command(
  OUTPUT "${build_id}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${build_id}" "-DSALT=${LLVM_PACKAGE_VERSION}"
          "-DSOURCES=${identified}" -P "${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake"
  DEPENDS ${identified} "${PROJECT_SOURCE_DIR}/cmake/BuildId.cmake"
  VERBATIM)
add_custom_target(deformjit-build-id DEPENDS "${build_id}")

# The provider's copy is never sanitized, because the server is not.
foreach(runtime IN ITEMS deformjit-runtime deformjit-server-runtime)
  add_library(${runtime} STATIC ${runtime_sources})
  add_dependencies(${runtime} deformjit-build-id)
  target_include_directories(${runtime} PUBLIC "${PROJECT_SOURCE_DIR}/include"
                                        PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  set_target_properties(${runtime} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endforeach()
set_target_properties(deformjit-server-runtime PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

if(DEFORMJIT_SANITIZE)
  # Kernels carry no signature for the function sanitizer to check.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
  target_compile_options(deformjit-runtime PUBLIC ${sanitizers} -fsanitize=fuzzer-no-link)
  target_link_options(deformjit-runtime PUBLIC ${sanitizers})
endif()

add_library(deformjit-compiler STATIC ${compiler_sources})
target_link_libraries(deformjit-compiler PUBLIC deformjit-runtime deformjit-llvm)
target_include_directories(deformjit-compiler PRIVATE CodeGen)

# LLVM's headers take most of the time to compile or lint an emitter, so those
# share a translation unit. Builder.cpp alone opens LLVM's namespace.
set(emitters ${compiler_sources})
list(FILTER emitters INCLUDE REGEX "/CodeGen/")
list(FILTER emitters EXCLUDE REGEX "/Builder.cpp$")
set_source_files_properties(${emitters} PROPERTIES UNITY_GROUP emitters)
set_target_properties(deformjit-compiler PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
