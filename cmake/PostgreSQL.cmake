# deformjit_find_postgresql(<pg_config>) sets PG_CONFIG, PG_VERSION_MAJOR,
# PG_BINDIR, PG_PKGLIBDIR, PG_SHAREDIR and PG_INCLUDE_DIRS in the caller's scope.
# An empty argument means the pg_config on the PATH.

function(deformjit_find_postgresql pg_config)
  if(NOT pg_config)
    set(pg_config pg_config)
  endif()
  find_program(program NAMES "${pg_config}" NO_CACHE)
  if(NOT program)
    message(FATAL_ERROR "Cannot find '${pg_config}': set PG_CONFIG to the server's pg_config")
  endif()

  foreach(item IN ITEMS version bindir pkglibdir sharedir includedir includedir-server)
    execute_process(COMMAND "${program}" --${item} OUTPUT_VARIABLE ${item}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  string(REGEX MATCH "[0-9]+" major "${version}")
  if(NOT major MATCHES "^1[5-8]$")
    message(FATAL_ERROR "deformjit supports PostgreSQL 15 to 18, but ${program} is for ${version}")
  endif()
  if(NOT EXISTS "${includedir-server}/jit/jit.h")
    message(FATAL_ERROR "The server headers of ${version} are not in ${includedir-server}: "
                        "install postgresql-server-dev-${major}")
  endif()
  message(STATUS "Using ${version} from ${program}")

  set(PG_CONFIG "${program}" PARENT_SCOPE)
  set(PG_VERSION_MAJOR "${major}" PARENT_SCOPE)
  set(PG_BINDIR "${bindir}" PARENT_SCOPE)
  set(PG_PKGLIBDIR "${pkglibdir}" PARENT_SCOPE)
  set(PG_SHAREDIR "${sharedir}" PARENT_SCOPE)
  set(PG_INCLUDE_DIRS "${includedir-server}" "${includedir}" PARENT_SCOPE)
endfunction()
