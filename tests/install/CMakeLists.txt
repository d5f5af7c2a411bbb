# What is installed: the program and its manual, the library's package, and the schemas.
foreach(subject IN ITEMS schemas manual)
  add_test(NAME ${subject} COMMAND ${WAI_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
                                   $<TARGET_FILE:wai-certify>)
endforeach()

# A library that is built with a sanitizer or for coverage links only with the same flags.
if(NOT WAI_SANITIZE AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize|coverage")
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
