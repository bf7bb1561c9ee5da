# `cmake --build build --target package` makes a .deb for the server that PG_CONFIG names.

# A package can only depend on a server that is a package too.
if(NOT PG_BINDIR STREQUAL "/usr/lib/postgresql/${PG_VERSION_MAJOR}/bin")
  file(REMOVE "${PROJECT_BINARY_DIR}/CPackConfig.cmake")
  add_custom_target(package
    COMMAND "${CMAKE_COMMAND}" -E echo
            "A .deb needs a server from Debian's packages, not the one in ${PG_BINDIR}"
    COMMAND "${CMAKE_COMMAND}" -E false
    VERBATIM)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME "postgresql-${PG_VERSION_MAJOR}-deformjit")
set(CPACK_PACKAGE_CONTACT "deformjit" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "JIT provider for PostgreSQL ${PG_VERSION_MAJOR}")
set(CPACK_PACKAGE_DESCRIPTION
    "Compiles tuple deforming, expressions, scans and aggregates in a background
process and shares the code between connections. It is unused until
jit_provider is set to 'deformjit' and the server is restarted.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
# LLVM is linked statically, so the rest is a few C and C++ libraries.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "postgresql-${PG_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(package_docs "${PROJECT_BINARY_DIR}/package-docs")
file(READ "${PROJECT_SOURCE_DIR}/LICENSE" licence)
file(WRITE "${package_docs}/copyright" "${licence}
deformjit-gen contains LLVM, which is under the Apache License 2.0 with LLVM
Exceptions. See /usr/share/common-licenses/Apache-2.0.
")
set(CPACK_INSTALLED_DIRECTORIES "${package_docs};/usr/share/doc/${CPACK_PACKAGE_NAME}")

include(CPack)
