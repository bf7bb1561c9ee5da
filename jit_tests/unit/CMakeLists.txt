# This does not link to LLVM: neither layouts nor the loader need it.

find_package(GTest CONFIG QUIET)
if(NOT GTest_FOUND)
  message(STATUS "The unit tests are off: they need GoogleTest")
  return()
endif()
add_executable(deformjit-unit-tests ImageTest.cpp LayoutTest.cpp
                                    "${PROJECT_SOURCE_DIR}/lib/Description/Layout.cpp")
target_link_libraries(deformjit-unit-tests PRIVATE deformjit-runtime GTest::gtest_main)
