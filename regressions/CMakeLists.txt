# Each .tile file and each ONNX test folder under here is one test. It must pass `tilesmith check`,
# unless it is in invalid/: then it must be rejected as bad input. An .arith file is replayed by
# the fuzz target that it names. A case for a GPU is checked in both languages.

file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.tile *.arith model.onnx)
list(TRANSFORM cases REPLACE "/model\\.onnx$" "")

foreach(case IN LISTS cases)
  if(case MATCHES "^invalid/")
    set(command ${CMAKE_COMMAND} -DTILESMITH=$<TARGET_FILE:tilesmith> -DCASE=${case}
                -P ${CMAKE_CURRENT_SOURCE_DIR}/rejected.cmake)
  elseif(case MATCHES "\\.arith$")
    set(command tilesmith fuzz --replay ${case})
  else()
    set(command tilesmith check ${case})
  endif()
  add_test(NAME regressions.${case} COMMAND ${command}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(regressions.${case} PROPERTIES LABELS regressions)

  if(case MATCHES "\\.tile$")
    file(STRINGS ${case} language REGEX "^target (cuda|opencl)$")
    if(language)
      set(other cuda opencl)
      string(REPLACE "target " "" language ${language})
      list(REMOVE_ITEM other ${language})
      add_test(NAME regressions.${case}.${other} COMMAND ${command} --target ${other}
               WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
      set_tests_properties(regressions.${case}.${other} PROPERTIES LABELS regressions)
    endif()
  endif()
endforeach()
