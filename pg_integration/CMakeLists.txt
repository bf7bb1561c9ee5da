# The provider is built into pg/ for PG_CONFIG, and into pg-<major>/ for each of
# DEFORMJIT_EXTRA_PG_CONFIGS. It links no LLVM.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(extension_files deformjit.control deformjit--1.0.sql deformjit--1.0--1.1.sql)

# conda-forge's headers for 18 include <xlocale.h>, which glibc has dropped.
file(CONFIGURE OUTPUT shims/xlocale.h CONTENT "#include <locale.h>\n")

# Builds for the server that deformjit_find_postgresql has last found.
function(deformjit_add_provider target directory)
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME deformjit
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${directory}")
  target_link_libraries(${target} PRIVATE deformjit-server-runtime ${CMAKE_DL_LIBS})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE ${PG_INCLUDE_DIRS}
                             "${CMAKE_CURRENT_BINARY_DIR}/shims")
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # The server's own dialect. Its callbacks and macros leave these warnings.
  target_compile_options(${target} PRIVATE -fno-strict-aliasing -fwrapv
                         -Wdeclaration-after-statement -Wmissing-prototypes
                         -Wno-unused-parameter -Wno-missing-field-initializers
                         $<$<C_COMPILER_ID:Clang>:-Wno-ignored-attributes>)
  target_link_options(${target} PRIVATE
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  foreach(file IN LISTS extension_files)
    configure_file(${file} "${PROJECT_BINARY_DIR}/${directory}/${file}" COPYONLY)
  endforeach()
endfunction()

deformjit_add_provider(deformjit pg)
install(TARGETS deformjit DESTINATION "${PG_PKGLIBDIR}")
install(FILES ${extension_files} DESTINATION "${PG_SHAREDIR}/extension")

foreach(pg_config IN LISTS DEFORMJIT_EXTRA_PG_CONFIGS)
  deformjit_find_postgresql("${pg_config}")
  deformjit_add_provider(deformjit-${PG_VERSION_MAJOR} pg-${PG_VERSION_MAJOR})
  set_target_properties(deformjit-${PG_VERSION_MAJOR} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()
