# Foreign models as a user brings them. Python writes the files and computes the expected values.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "(.*)/(.*)_test.py" "\\1_\\2" name ${script})
  add_test(NAME ${name} COMMAND ${WAI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:wai-certify>)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/inputs:${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
