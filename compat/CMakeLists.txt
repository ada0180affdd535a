# What earlier releases installed and the product no longer uses. It is a part of the installed library, so that
# programs written against those releases still build, and icsim itself never links it.
set(include_root ${PROJECT_BINARY_DIR}/include/compat)
file(MAKE_DIRECTORY ${include_root})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/icsim SYMBOLIC)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(icsim_compat STATIC ${sources})
target_include_directories(icsim_compat PUBLIC $<BUILD_INTERFACE:${include_root}> $<INSTALL_INTERFACE:include>)
target_link_libraries(icsim_compat PUBLIC icsim_scenario PRIVATE $<BUILD_INTERFACE:Boost::headers>)
target_link_options(icsim_compat INTERFACE LINKER:--undefined=icsim_tabulates_serving)
set_target_properties(icsim_compat PROPERTIES EXPORT_NAME compat)
icsim_strict(icsim_compat)
# A program that links only the part that a retired class belonged to must still find it.
foreach(part software collective engine workload serving)
  target_link_libraries(icsim_${part} INTERFACE $<INSTALL_INTERFACE:icsim::compat>)
endforeach()
