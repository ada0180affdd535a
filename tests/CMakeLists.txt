find_package(doctest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC icsim_cli doctest::doctest nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           PRIVATE ICSIM_PROGRAM="$<TARGET_FILE:icsim>" ICSIM_SOURCE="${PROJECT_SOURCE_DIR}")
icsim_strict(test_support)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# One program for each folder. The tests check results, not speed, so they are built to compile quickly.
function(icsim_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support)
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_dependencies(${folder}_tests icsim)
  icsim_strict(${folder}_tests)
endfunction()
target_compile_options(test_support PRIVATE -O0)

# The slowest come first, so that no core waits long for the last one.
set(folders engine scenario report study network import probe collective workload trace cli platform serving library
            compatibility fuzz core program)
if(ICSIM_SANITIZE)
  set(arguments --test-suite-exclude=long)
else()
  # These time the program, cap its memory, package it, or drive other programs.
  list(PREPEND folders release accuracy page)
endif()
foreach(folder IN LISTS folders)
  icsim_test_program(${folder})
  add_test(NAME ${folder} COMMAND ${folder}_tests ${arguments})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endforeach()
target_link_libraries(compatibility_tests PRIVATE icsim_compat)
target_link_libraries(library_tests PRIVATE icsim_library)
target_link_libraries(probe_tests PRIVATE icsim_probe_survey)

if(NOT ICSIM_SANITIZE)
  # These tests parse timelines of many megabytes.
  target_compile_options(report_tests PRIVATE -O1)
  add_dependencies(accuracy_tests icsim-fit)
  add_dependencies(release_tests icsim-schema)
  # Needs a cluster, so tests/slurm/with_cluster.sh runs it, not ctest.
  icsim_test_program(slurm)
endif()

add_library(fuzz_entry OBJECT fuzz/libfuzzer/main.cpp)
target_include_directories(fuzz_entry PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
icsim_strict(fuzz_entry)
if(ICSIM_FUZZ)
  add_executable(icsim-fuzz fuzz/readers.cpp)
  target_include_directories(icsim-fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(icsim-fuzz PRIVATE fuzz_entry icsim_study)
  target_link_options(icsim-fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(icsim-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
