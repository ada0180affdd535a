cmake_minimum_required(VERSION 3.22)
project(step_time LANGUAGES CXX)

find_package(icsim REQUIRED)
add_executable(step_time main.cpp)
target_link_libraries(step_time PRIVATE icsim::icsim)
add_executable(own_engine own_engine.cpp)
target_link_libraries(own_engine PRIVATE icsim::icsim)
