cmake_minimum_required(VERSION 3.22)
project(own-pass LANGUAGES CXX)

find_package(passlens 0.1 REQUIRED)
add_executable(own-pass main.cpp)
target_link_libraries(own-pass PRIVATE passlens::engine)
