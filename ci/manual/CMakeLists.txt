# Each page's examples are one test, with the label `docs`.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
if(TILESMITH_SANITIZE)
  # Its example links the library into a program that has no sanitizer.
  list(FILTER pages EXCLUDE REGEX "/library\\.md$")
endif()
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_test(NAME docs.${name}
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py $<TARGET_FILE:tilesmith> ${page})
  set_tests_properties(docs.${name} PROPERTIES LABELS docs SKIP_RETURN_CODE 77)
endforeach()

# steps.md is generated. The target `steps-page` writes it again, and a test says when that is due.
add_executable(write-steps-page steps_page.cpp)
target_link_libraries(write-steps-page PRIVATE tilesmith_schedule)
add_custom_target(steps-page COMMAND write-steps-page ${PROJECT_SOURCE_DIR})
add_test(NAME docs.steps-page-is-current COMMAND write-steps-page ${PROJECT_SOURCE_DIR} --check)
set_tests_properties(docs.steps-page-is-current PROPERTIES LABELS docs)
