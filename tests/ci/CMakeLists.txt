add_test(NAME folders COMMAND ${WAI_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/folders_test.py)
