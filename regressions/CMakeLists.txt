# The cases are listed when ctest starts, so a new one needs no build.
file(GENERATE OUTPUT tests.cmake CONTENT "\
set(cmake \"${CMAKE_COMMAND}\")
set(tilesmith \"$<TARGET_FILE:tilesmith>\")
set(folder \"${CMAKE_CURRENT_SOURCE_DIR}\")
include(\"${CMAKE_CURRENT_SOURCE_DIR}/discover.cmake\")
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/tests.cmake)
