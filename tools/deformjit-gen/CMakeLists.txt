file(GLOB run_sources CONFIGURE_DEPENDS Run/*.cpp)
add_library(deformjit-run STATIC ${run_sources})
target_include_directories(deformjit-run INTERFACE Run)
target_link_libraries(deformjit-run PUBLIC deformjit-compiler)

add_executable(deformjit-gen deformjit-gen.cpp Pruner.cpp Supervisor.cpp)
target_link_libraries(deformjit-gen PRIVATE deformjit-run)
target_compile_definitions(deformjit-gen PRIVATE DEFORMJIT_VERSION="${PROJECT_VERSION}")
set_target_properties(deformjit-gen PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT DEFORMJIT_SANITIZE)
  # Relocating LLVM's tables would be most of the time that a small kernel takes.
  target_link_options(deformjit-gen PRIVATE -no-pie)
endif()
install(TARGETS deformjit-gen DESTINATION "${PG_BINDIR}")
