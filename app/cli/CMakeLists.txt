find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(passlens-cli ${sources})
target_compile_definitions(passlens-cli PRIVATE PASSLENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(passlens-cli PRIVATE passlens::engine CLI11::CLI11)
passlens_unite_folders(passlens-cli main.cpp)
