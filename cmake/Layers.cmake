# Compiles each folder of the target as one translation unit. Apart, its files would spend most of
# their time on the same headers and templates. So a name that is private to a file must still be
# unique in its folder.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
  endforeach()
endfunction()

# tilesmith_layer(NAME [USES layer...] [TESTS_USE layer...] [LINKS library...] [EXCLUDE regex])
#
# Makes the folder NAME, or the current folder if that is its name, into the library tilesmith_NAME,
# and its *_test.cpp files into tests with the label `unit`. A layer's include path holds links to
# itself and to the layers that it USES and to nothing else, so an include that points the wrong
# way does not compile. LINKS are private: their headers stay out of ours.
function(tilesmith_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCLUDE" "USES;TESTS_USE;LINKS")
  set(folder ${CMAKE_CURRENT_SOURCE_DIR})
  if(IS_DIRECTORY ${folder}/${name})
    set(folder ${folder}/${name})
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${layer_EXCLUDE})
  endif()
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")

  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${folder} ${include_root}/${name} SYMBOLIC)

  list(TRANSFORM layer_USES PREPEND tilesmith_)
  add_library(tilesmith_${name} STATIC ${sources})
  compile_by_folder(tilesmith_${name})
  target_include_directories(tilesmith_${name} PUBLIC ${include_root})
  target_link_libraries(tilesmith_${name} PUBLIC fmt::fmt ${layer_USES} PRIVATE ${layer_LINKS})

  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL ${PROJECT_SOURCE_DIR}/compiler)
    tilesmith_measure(tilesmith_${name})
  endif()

  if(tests AND NOT TILESMITH_LIBRARY_ONLY)
    add_executable(${name}_test ${tests})
    # One translation unit for several files: GoogleTest's headers cost more than most tests.
    set_target_properties(${name}_test PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
    target_compile_options(${name}_test PRIVATE -O0)
    target_compile_definitions(${name}_test PRIVATE TILESMITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    list(TRANSFORM layer_TESTS_USE PREPEND tilesmith_)
    target_link_libraries(${name}_test PRIVATE tilesmith_${name} ${layer_TESTS_USE} ${layer_LINKS}
                          GTest::gtest_main)
    gtest_discover_tests(${name}_test TEST_PREFIX ${name}. TEST_FILTER -Smoke.* DISCOVERY_MODE PRE_TEST
                         PROPERTIES LABELS unit)
  endif()
endfunction()
