# One program holds every target, because linking with the sanitizers is slow.
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cpp)
add_executable(wai-fuzz ${fuzz_sources})
target_link_libraries(wai-fuzz PRIVATE wai_certify fmt::fmt simdjson::simdjson)
wai_precompile(wai-fuzz)
target_link_options(wai-fuzz PRIVATE -fsanitize=fuzzer)
wai_strict_warnings(wai-fuzz)
