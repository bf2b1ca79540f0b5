# Builds the runtime that exported libraries carry, and embeds it in tilesmith_export: one object
# file for this architecture, one for the other, and one with AddressSanitizer.
block()
  function(carried_runtime name)
    set(target carried_${name}_runtime)
    add_library(${target} OBJECT ${portable_runtime} runtime/api/dlpack.cpp runtime/api/library.cpp)
    make_portable(${target} ${ARGN})

    set(object ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}_runtime.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${target} $<TARGET_OBJECTS:${target}>
                       COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:${target}> ${object})
    embed(${name}_runtime ${object})
  endfunction()

  function(embed name file)
    string(TOUPPER TILESMITH_${name} macro)
    set_property(SOURCE export/embedded.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${file}")
    set_property(SOURCE export/embedded.cpp APPEND PROPERTY OBJECT_DEPENDS ${file})
  endfunction()

  embed(public_header ${CMAKE_CURRENT_SOURCE_DIR}/runtime/api/tilesmith.h)
  carried_runtime(host)
  carried_runtime(sanitized -O0 -gline-tables-only -fsanitize=address)
  set_property(TARGET carried_sanitized_runtime PROPERTY EXPORT_COMPILE_COMMANDS OFF)

  if(has_other_architecture)
    carried_runtime(cross ${other_target})
    set_property(TARGET carried_cross_runtime PROPERTY EXPORT_COMPILE_COMMANDS OFF)
  else()
    file(CONFIGURE OUTPUT embedded/nothing CONTENT "")
    embed(cross_runtime ${CMAKE_CURRENT_BINARY_DIR}/embedded/nothing)
  endif()
endblock()
