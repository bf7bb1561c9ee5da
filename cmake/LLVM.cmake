# Finds LLVM, and defines deformjit-llvm to compile and link against it.

find_package(LLVM CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm /usr/lib/llvm-22/lib/cmake/llvm)
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "deformjit needs LLVM 19 or later: install llvm-19-dev, or set LLVM_DIR")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} from ${LLVM_DIR}")

# Linked statically: loading libLLVM takes longer than compiling most kernels,
# and an installed compiler then depends on no LLVM package.
set(components BitWriter Passes RuntimeDyld)
foreach(target IN ITEMS X86 AArch64 SystemZ)
  list(APPEND components ${target}CodeGen ${target}Desc ${target}Info)
endforeach()
llvm_map_components_to_libnames(libraries ${components})

add_library(deformjit-llvm INTERFACE)
separate_arguments(definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
target_compile_options(deformjit-llvm INTERFACE ${definitions})
target_include_directories(deformjit-llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(deformjit-llvm INTERFACE ${libraries})
target_link_options(deformjit-llvm INTERFACE LINKER:--gc-sections LINKER:--as-needed)
