find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(passlens_usage STATIC ${sources})
target_compile_definitions(passlens_usage PUBLIC PASSLENS_VERSION="${PROJECT_VERSION}")
target_link_libraries(passlens_usage PUBLIC passlens::engine PRIVATE CLI11::CLI11)
passlens_unite_folders(passlens_usage usage.cpp)
