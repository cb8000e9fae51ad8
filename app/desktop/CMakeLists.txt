add_executable(passlens WIN32 main.cpp)
target_compile_definitions(passlens PRIVATE PASSLENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(passlens PRIVATE passlens::widgets)
