# cmake -DSOURCE=... -DOUTPUT=... -P Commit.cmake: the commit as a string literal. The file is left
# alone while that stays the same.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                WORKING_DIRECTORY ${SOURCE} RESULT_VARIABLE status ERROR_QUIET
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT status EQUAL 0)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "\"${commit}\"\n")
