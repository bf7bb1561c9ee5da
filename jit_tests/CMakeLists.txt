# Writes bin/lit, which runs any test or directory of jit_tests/ against this build tree.

find_package(Python3 3.11 COMPONENTS Interpreter)
find_program(DEFORMJIT_LIT NAMES lit.py lit llvm-lit
             HINTS "${LLVM_TOOLS_BINARY_DIR}/../build/utils/lit" "${LLVM_TOOLS_BINARY_DIR}")
if(NOT Python3_FOUND OR NOT DEFORMJIT_LIT)
  message(STATUS "Tests are off: they need Python 3.11 and LLVM's lit")
  return()
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(lit.in "${PROJECT_BINARY_DIR}/bin/lit" @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                                GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# The programs that the generator's suites run.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_subdirectory(cross)
add_subdirectory(fuzz)
add_subdirectory(unit)
