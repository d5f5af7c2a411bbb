find_package(doctest REQUIRED)

# The tests spend their time in the library, so they are compiled for a quick build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_link_libraries(test_support PUBLIC wai_certify doctest::doctest fmt::fmt Boost::headers)
set_property(SOURCE support/files.cpp support/program.cpp PROPERTY COMPILE_DEFINITIONS
  WAI_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WAI_PROGRAM="$<TARGET_FILE:wai-certify>")
wai_precompile(test_support <doctest/doctest.h> ${PROJECT_SOURCE_DIR}/certifier/json/document.hpp)
set_property(SOURCE support/main.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# Each folder is one suite. `reference` runs the data in ../shared; no other suite may need it.
foreach(suite IN ITEMS whg1 bounds report certifier reference)
  file(GLOB_RECURSE suite_sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(NOT suite_sources)
    continue()
  endif()
  add_executable(${suite}_tests ${suite_sources})
  target_link_libraries(${suite}_tests PRIVATE test_support)
  if(WAI_PRECOMPILE)
    target_precompile_headers(${suite}_tests REUSE_FROM test_support)
  endif()
  add_dependencies(${suite}_tests wai-certify)
  add_test(NAME ${suite} COMMAND ${suite}_tests)
endforeach()
set_tests_properties(reference PROPERTIES SKIP_REGULAR_EXPRESSION "no reference data")

add_executable(fault_bench EXCLUDE_FROM_ALL bench/faults.cpp)
target_link_libraries(fault_bench PRIVATE wai_certify fmt::fmt)
# Only ci/bench asks for this, so nothing else needs oneDNN.
add_executable(onednn_bench EXCLUDE_FROM_ALL bench/onednn.cpp)
target_compile_options(onednn_bench PRIVATE -O2)
target_link_libraries(onednn_bench PRIVATE wai_certify fmt::fmt dnnl)

# The system's python3 comes first, since it is the one that sees the system's packages.
find_program(WAI_PYTHON python3 HINTS /usr/bin)
add_subdirectory(check)
add_subdirectory(ci)
add_subdirectory(import)
add_subdirectory(inputs)
add_subdirectory(install)
add_subdirectory(release)
