cmake_minimum_required(VERSION 3.22)
project(icsim VERSION 0.1.0 DESCRIPTION "A discrete-event simulator of GPU interconnects" LANGUAGES CXX)

option(ICSIM_WERROR "Treat compiler warnings as errors" OFF)
option(ICSIM_TESTS "Build the tests, and the tool that fits the bundled figures" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of the time to compile or lint a file goes into its headers, so files are taken in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid>=3.32)
pkg_check_modules(CMinpack REQUIRED IMPORTED_TARGET cminpack)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_file(ICSIM_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js REQUIRED
          PATHS /usr/share/javascript/chart.js DOC "Chart.js 3 or later, as one script")

include(cmake/Components.cmake)
include(cmake/Embed.cmake)
add_subdirectory(sim)

if(ICSIM_TESTS)
  enable_testing()
  add_subdirectory(tools)
  add_subdirectory(tests)
endif()
