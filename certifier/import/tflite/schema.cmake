# Has flatc write the accessors and the verifier of schema.fbs. That is done when configuring, so
# that the linter has them without a build.
find_program(WAI_FLATC flatc REQUIRED)
find_path(WAI_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
set(schema ${CMAKE_CURRENT_LIST_DIR}/schema.fbs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
execute_process(COMMAND ${WAI_FLATC} --cpp --scoped-enums -o ${PROJECT_BINARY_DIR}/flatc ${schema}
                COMMAND_ERROR_IS_FATAL ANY)
configure_file(${PROJECT_BINARY_DIR}/flatc/schema_generated.h generated/tflite_schema.h COPYONLY)
target_include_directories(wai_certify SYSTEM PRIVATE ${WAI_FLATBUFFERS_INCLUDE})

# A fused multiply and add would change the last bits of a multiplier.
target_compile_options(wai_certify PRIVATE -ffp-contract=off)
