add_executable(passlens WIN32 main.cpp)
target_link_libraries(passlens PRIVATE passlens::widgets passlens_usage)
