# The program against what the last release wrote and printed, which fixtures/release/ keeps.
add_test(NAME release COMMAND ${WAI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/release_test.py
                              $<TARGET_FILE:wai-certify>)
set_tests_properties(release PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/inputs)
