function(icsim_strict target)
  # Fused multiply-add would make results differ between processors.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers -ffp-contract=off)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC bug 105329: a false alarm on "text" + std::string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # It suspects every call that returns a reference and has a temporary among its arguments.
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # It takes the files of a batch for headers.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
  if(ICSIM_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# One folder of sim/ as a library. Each gets an include root of its own, so a header of a component
# that is not among USES, or among theirs, is not found. HEADERS are header-only libraries, which a program that
# links an installed icsim does not need.
function(icsim_component name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES;HEADERS" ${ARGN})
  set(folder ${PROJECT_SOURCE_DIR}/sim/${name})
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root}/icsim)
  file(CREATE_LINK ${folder} ${include_root}/icsim/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(icsim_${name} STATIC ${sources})
  target_include_directories(icsim_${name} PUBLIC $<BUILD_INTERFACE:${include_root}> $<INSTALL_INTERFACE:include>)
  target_compile_features(icsim_${name} PUBLIC cxx_std_20)
  set_target_properties(icsim_${name} PROPERTIES EXPORT_NAME ${name})
  list(TRANSFORM ARG_HEADERS REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  list(TRANSFORM ARG_USES PREPEND icsim_)
  target_link_libraries(icsim_${name} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_LIBRARIES} ${ARG_HEADERS})
  icsim_strict(icsim_${name})
endfunction()
