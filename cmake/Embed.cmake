# Defines `function` of src/core/embedded.hpp in a generated source of `target`.
function(embed_files target function)
  set(entries "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    get_filename_component(name ${path} NAME_WE)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "core/embedded.hpp"
std::span<const gemmflops::EmbeddedFile> gemmflops::@function@() {
  static constexpr EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
