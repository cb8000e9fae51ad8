add_executable(fuzzer fuzzer.cpp exercise.cpp)
target_compile_definitions(fuzzer PRIVATE PASSLENS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzer PRIVATE passlens::engine)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
