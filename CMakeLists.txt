cmake_minimum_required(VERSION 3.22)
project(wai-certify VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Independent certifier for the wai-ops/1 integer operator set")

option(BUILD_TESTING "Build the tests" ON)
option(WAI_WERROR "Treat warnings in the source as errors" OFF)
option(WAI_PRECOMPILE "Precompile the headers that the tests share, for a quicker first build" ON)
option(WAI_UNITY "Compile each folder as one unit, for a quicker first build" ${WAI_PRECOMPILE})
option(WAI_SANITIZE "Build with AddressSanitizer and UBSan, and build the fuzzer (Clang only)" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Only the loops over weights and tensors gain from -O3, and they ask for it below.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_path(WAI_PROTOZERO_INCLUDE protozero/pbf_reader.hpp REQUIRED)

if(WAI_SANITIZE)
  include(tests/fuzz/sanitizers.cmake)
endif()

function(wai_strict_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow
                                           $<$<BOOL:${WAI_WERROR}>:-Werror>)
endfunction()

function(wai_precompile target)
  if(WAI_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <filesystem> <functional>
      <future> <map> <memory> <optional> <ranges> <set> <span> <string> <variant> <vector>
      <fmt/format.h> ${PROJECT_SOURCE_DIR}/bounds/profile.hpp ${ARGN})
  endif()
endfunction()

# Most of a small file's compile time goes to its headers, which one unit for a folder reads once.
function(wai_unity target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WAI_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# These hold a large library each, too slow to compile again with their folders.
set_property(SOURCE bounds/number.cpp certifier/json/tape.cpp certifier/cli/parse.cpp
             certifier/import/tflite/file.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     whg1/*.cpp bounds/*.cpp report/*.cpp certifier/*.cpp)
file(GLOB program_sources CONFIGURE_DEPENDS certifier/cli/*.cpp certifier/system/allocation.cpp)
list(REMOVE_ITEM library_sources ${program_sources})
# A sanitizer brings its own operator new.
if(WAI_SANITIZE OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(FILTER program_sources EXCLUDE REGEX "/allocation\\.cpp$")
endif()

add_library(wai_certify STATIC ${library_sources})
target_include_directories(wai_certify PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/certifier/include>)
target_compile_features(wai_certify PUBLIC cxx_std_20)
target_link_libraries(wai_certify PRIVATE $<BUILD_INTERFACE:Boost::headers> fmt::fmt
                                          OpenSSL::Crypto simdjson::simdjson Threads::Threads)
target_include_directories(wai_certify SYSTEM PRIVATE ${WAI_PROTOZERO_INCLUDE})
wai_strict_warnings(wai_certify)
wai_unity(wai_certify)
include(certifier/target/targets.cmake)
include(certifier/import/tflite/schema.cmake)
set_source_files_properties(bounds/weights.cpp bounds/search/float_kernel.cpp
                            bounds/tight/through_kernel.cpp whg1/eval/policy.cpp
                            whg1/fast/fast.cpp whg1/fast/sums.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
set_source_files_properties(certifier/library/library.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS WAI_CERTIFY_VERSION="${PROJECT_VERSION}")

add_executable(wai-certify ${program_sources})
target_link_libraries(wai-certify PRIVATE wai_certify CLI11::CLI11 fmt::fmt)
wai_strict_warnings(wai-certify)
wai_unity(wai-certify)

include(certifier/install/install.cmake)

if(WAI_SANITIZE)
  target_compile_options(wai_certify PRIVATE -O1 -fsanitize=fuzzer-no-link)
  add_subdirectory(tests/fuzz)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
