# Makes a test of each case under `folder`. ctest reads this, with `cmake` and `tilesmith` set.
#
# A finding, and any case that is no .tile file and no ONNX test folder, must pass `tilesmith
# replay`, and is skipped on a machine that lacks its device. A case in invalid/ must be rejected as
# bad input. Any other must pass `tilesmith check`, and if it is for a GPU in both languages.

function(add_regression name)
  add_test(regressions.${name} ${ARGN})
  set_tests_properties(regressions.${name} PROPERTIES LABELS regressions WORKING_DIRECTORY ${folder})
endfunction()

file(GLOB_RECURSE files RELATIVE ${folder} ${folder}/*)
list(FILTER files INCLUDE REGEX "(\\.(tile|arith|txt|rules)|/model\\.onnx)$")
list(FILTER files EXCLUDE REGEX "^(against|formats)/|^CMakeLists|/test_data_set_")
list(TRANSFORM files REPLACE "/(model\\.onnx|finding\\.txt|case\\.[a-z]+)$" "" OUTPUT_VARIABLE cases)
list(REMOVE_DUPLICATES cases)

foreach(case IN LISTS cases)
  set(record "")
  set(language "")
  if(case MATCHES "\\.tile$")
    file(STRINGS ${folder}/${case} record REGEX "^# Finding format: ")
    file(STRINGS ${folder}/${case} language REGEX "^target (cuda|opencl)$")
  endif()

  if(case MATCHES "^invalid/")
    add_regression(${case} ${cmake} -DTILESMITH=${tilesmith} -DCASE=${case} -P ${folder}/rejected.cmake)
  elseif(record OR EXISTS ${folder}/${case}/finding.txt OR case MATCHES "\\.(arith|txt|rules)$")
    add_regression(${case} ${tilesmith} replay ${case})
    set_tests_properties(regressions.${case} PROPERTIES SKIP_RETURN_CODE 3)
  else()
    add_regression(${case} ${tilesmith} check ${case})
    if(language MATCHES "cuda")
      add_regression(${case}.opencl ${tilesmith} check ${case} --target opencl)
    elseif(language)
      add_regression(${case}.cuda ${tilesmith} check ${case} --target cuda)
    endif()
  endif()
endforeach()

# The faults of another compiler share one start of its adapter. Each must still be known.
file(GLOB peers RELATIVE ${folder}/against ${folder}/against/*)
list(FILTER peers EXCLUDE REGEX "[._]")
foreach(peer IN LISTS peers)
  add_test(against.${peer} ${tilesmith} triage against/${peer} --regressions against/${peer} --against ${peer} --strict)
  add_test(against.${peer}.scripts python3 against/scripts_test.py ${peer})
  set_tests_properties(against.${peer} against.${peer}.scripts PROPERTIES LABELS against WORKING_DIRECTORY ${folder})
endforeach()
