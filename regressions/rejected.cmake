# Passes if `TILESMITH check CASE` exits 2, and its message has a line, a column and a cause. The
# file may say what they are, in a comment such as `# error: 2:22: reads out of bounds`.

file(STRINGS ${CASE} expectation REGEX "^# error: " LIMIT_COUNT 1)
if(NOT expectation MATCHES "^# error: ([0-9]+:[0-9]+): (.+)$")
  set(expectation "")
endif()
set(place ${CMAKE_MATCH_1})
set(cause "${CMAKE_MATCH_2}")

execute_process(COMMAND ${TILESMITH} check ${CASE} RESULT_VARIABLE status ERROR_VARIABLE said)
if(NOT status EQUAL 2 OR NOT said MATCHES "^[^:]+:([0-9]+:[0-9]+): error: ([^\n]+)")
  message(FATAL_ERROR "expected exit 2 with a line, a column and a cause, got ${status}: ${said}")
endif()

string(FIND "${CMAKE_MATCH_2}" "${cause}" found)
if(expectation AND (NOT CMAKE_MATCH_1 STREQUAL place OR found EQUAL -1))
  message(FATAL_ERROR "expected \"${cause}\" at ${place}, got: ${said}")
endif()
