# The program against files as people and attackers bring them. These tests are in Python so that
# another implementation of JSON, UTF-16 and SHA-256 makes the files and the expected values.
foreach(subject IN ITEMS ordinary mistaken hostile limits writing overwriting streams root empty_value)
  add_test(NAME ${subject}_files COMMAND ${WAI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${subject}_test.py
                                         $<TARGET_FILE:wai-certify>)
endforeach()
