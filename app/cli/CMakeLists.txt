file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(passlens-cli ${sources})
target_link_libraries(passlens-cli PRIVATE passlens::engine passlens_usage)
passlens_unite_folders(passlens-cli)
