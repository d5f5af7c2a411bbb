# The gate, `diff`, `fit`, a board's test, the audit's questions and `conformance` as a user runs them.
# Python makes the changed files and reads the reports back,
# so that no expected value and no parser is this program's.
foreach(subject IN ITEMS changes gate update guessed_pair line_ends verdicts formats damage policy history diff ci questions fit board
                         forgeries stage answers)
  add_test(NAME check_${subject} COMMAND ${WAI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
                                         $<TARGET_FILE:wai-certify>)
  set_tests_properties(check_${subject} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/inputs)
endforeach()
