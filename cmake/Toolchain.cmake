# Prefers clang, lld and ccache, unless the caller has chosen otherwise.

if(NOT CMAKE_C_COMPILER AND NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
  find_program(DEFORMJIT_CLANG NAMES clang-19 clang-22 clang)
  find_program(DEFORMJIT_CLANGXX NAMES clang++-19 clang++-22 clang++)
  if(DEFORMJIT_CLANG AND DEFORMJIT_CLANGXX)
    set(CMAKE_C_COMPILER "${DEFORMJIT_CLANG}" CACHE FILEPATH "C compiler")
    set(CMAKE_CXX_COMPILER "${DEFORMJIT_CLANGXX}" CACHE FILEPATH "C++ compiler")
    find_program(DEFORMJIT_LLD NAMES ld.lld-19 ld.lld-22 ld.lld)
  endif()
endif()
if(DEFORMJIT_LLD)
  add_link_options("--ld-path=${DEFORMJIT_LLD}")
endif()

find_program(DEFORMJIT_CCACHE ccache)
foreach(launcher IN ITEMS CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER)
  if(DEFORMJIT_CCACHE AND NOT DEFINED ${launcher})
    # With relative paths, other build trees and checkouts share the results.
    set(${launcher}
        "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR}" "${DEFORMJIT_CCACHE}")
  endif()
endforeach()
