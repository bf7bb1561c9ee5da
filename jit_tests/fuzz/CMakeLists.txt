# The sanitized build also instruments the libraries for these.

foreach(fuzzer IN ITEMS fuzz-description fuzz-image)
  add_executable(${fuzzer} ${fuzzer}.cpp)
  target_link_libraries(${fuzzer} PRIVATE deformjit-compiler)
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  if(NOT DEFORMJIT_SANITIZE)
    set_target_properties(${fuzzer} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
