# Foreign models as a user brings them. Python writes the files and computes the expected values.
foreach(subject IN ITEMS goldens verdicts random commands cuts gate damage)
  add_test(NAME tflite_${subject} COMMAND ${WAI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
                                          $<TARGET_FILE:wai-certify>)
  set_tests_properties(tflite_${subject} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/inputs)
endforeach()
