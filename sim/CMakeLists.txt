icsim_component(core LIBRARIES yaml-cpp Boost::headers)
icsim_component(software USES core)
icsim_component(platform USES software LIBRARIES Boost::headers)
icsim_component(program USES software LIBRARIES cereal::cereal)
icsim_component(collective USES platform program)
icsim_component(workload USES platform program)
icsim_component(network USES platform program LIBRARIES Boost::headers PkgConfig::SimGrid)
icsim_component(engine USES collective network LIBRARIES Boost::headers PkgConfig::SimGrid)
icsim_component(serving USES program)
icsim_component(scenario USES workload engine serving)
icsim_component(import USES platform program LIBRARIES Boost::headers pugixml)
icsim_component(study USES scenario import LIBRARIES cereal::cereal PkgConfig::CMinpack)
icsim_component(report USES platform program LIBRARIES nlohmann_json::nlohmann_json)
icsim_component(cli USES scenario study report LIBRARIES CLI11::CLI11 spdlog::spdlog)

file(GLOB bundled CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/platforms/*.yaml ${PROJECT_SOURCE_DIR}/models/*.yaml
                                    ${PROJECT_SOURCE_DIR}/presets/*.yaml ${PROJECT_SOURCE_DIR}/stacks/*.yaml)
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
set_target_properties(icsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
icsim_strict(icsim)

add_subdirectory(probe)
