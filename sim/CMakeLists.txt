icsim_component(core LIBRARIES yaml-cpp ICU::uc csv HEADERS Boost::headers nlohmann_json::nlohmann_json)
icsim_component(software USES core HEADERS Boost::headers)
icsim_component(platform USES software HEADERS Boost::headers)
icsim_component(program USES software HEADERS cereal::cereal Boost::headers)
icsim_component(collective USES platform program)
icsim_component(trace USES program LIBRARIES protobuf::libprotobuf-lite ZLIB::ZLIB HEADERS Boost::headers)
icsim_component(workload USES platform program trace HEADERS nlohmann_json::nlohmann_json)
icsim_component(network USES platform program LIBRARIES PkgConfig::SimGrid HEADERS Boost::headers)
icsim_component(engine USES collective network LIBRARIES PkgConfig::SimGrid HEADERS Boost::headers)
icsim_component(serving USES engine HEADERS Boost::headers)
icsim_component(scenario USES workload engine serving)
icsim_component(import USES platform program LIBRARIES pugixml HEADERS Boost::headers)
icsim_component(study USES scenario import LIBRARIES PkgConfig::CMinpack HEADERS cereal::cereal Boost::headers)
icsim_component(report USES platform program HEADERS nlohmann_json::nlohmann_json)
icsim_component(library USES scenario study report)
# The library's one public header lies above the components' folders, so that users write <icsim/icsim.hpp>.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/icsim.hpp ${PROJECT_BINARY_DIR}/include/library/icsim/icsim.hpp SYMBOLIC)
icsim_component(cli USES scenario study report LIBRARIES spdlog::spdlog HEADERS CLI11::CLI11)

protobuf_generate_cpp(chakra_source chakra_header trace/chakra.proto)
target_sources(icsim_trace PRIVATE ${chakra_source})
target_include_directories(icsim_trace SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${ICSIM_RAPIDJSON})
set_source_files_properties(${chakra_source} PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB bundled CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/platforms/*.yaml ${PROJECT_SOURCE_DIR}/models/*.yaml
                                    ${PROJECT_SOURCE_DIR}/presets/*.yaml ${PROJECT_SOURCE_DIR}/stacks/*.yaml
                                    ${PROJECT_SOURCE_DIR}/scenarios/*.yaml ${PROJECT_SOURCE_DIR}/examples/*.json)
icsim_embed(icsim_core bundled_files ROOT ${PROJECT_SOURCE_DIR} FILES ${bundled})

file(GLOB page CONFIGURE_DEPENDS report/page/*)
icsim_embed(icsim_report page_files ROOT ${CMAKE_CURRENT_SOURCE_DIR}/report/page FILES ${page})
get_filename_component(chart_js_folder ${ICSIM_CHART_JS} DIRECTORY)
icsim_embed(icsim_report chart_library_files ROOT ${chart_js_folder} FILES ${ICSIM_CHART_JS})

foreach(component cli study)
  target_compile_definitions(icsim_${component} PRIVATE ICSIM_VERSION="${PROJECT_VERSION}")
endforeach()

add_executable(icsim main.cpp)
target_link_libraries(icsim PRIVATE icsim_cli)
# A large run makes millions of small objects, and takes a quarter less time with this allocator. The sanitizers
# have their own, and a program that links the library keeps its choice.
if(NOT ICSIM_SANITIZE)
  pkg_check_modules(Jemalloc REQUIRED IMPORTED_TARGET GLOBAL jemalloc)
  target_link_libraries(icsim PRIVATE PkgConfig::Jemalloc)
endif()
set_target_properties(icsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
icsim_strict(icsim)

add_subdirectory(probe)
