# Compiles FILES into TARGET as `std::span<const EmbeddedFile> FUNCTION()`, named relative to ROOT.
function(icsim_embed target function)
  cmake_parse_arguments(ARG "" "ROOT" "FILES" ${ARGN})
  set(entries "")
  foreach(file IN LISTS ARG_FILES)
    file(RELATIVE_PATH name ${ARG_ROOT} ${file})
    file(READ ${file} text)
    string(APPEND entries "    {\"${name}\", R\"icsim_embedded(${text})icsim_embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARG_FILES})

  set(source ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  file(WRITE ${source}.new
    "#include \"icsim/core/bundled.hpp\"\n"
    "namespace icsim {\n"
    "std::span<const EmbeddedFile> ${function}() {\n"
    "  static const EmbeddedFile files[] = {\n${entries}  };\n"
    "  return files;\n"
    "}\n"
    "}\n")
  file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings
                              SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
