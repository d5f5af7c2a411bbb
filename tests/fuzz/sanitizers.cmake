# -DWAI_SANITIZE=ON: everything under AddressSanitizer and UBSan.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "WAI_SANITIZE needs Clang, for libFuzzer; ci/sanitize sets it up")
endif()

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                    -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)
