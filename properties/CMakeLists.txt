file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(properties_test property.cpp ${tests})
set_target_properties(properties_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(property.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(properties_test PRIVATE -O0)
target_include_directories(properties_test PRIVATE ${PROJECT_SOURCE_DIR})
add_dependencies(properties_test tilesmith failing_disk)
target_compile_definitions(properties_test PRIVATE TILESMITH_BINARY="$<TARGET_FILE:tilesmith>"
                           TILESMITH_FAILING_DISK="$<TARGET_FILE:failing_disk>"
                           TILESMITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_library(RAPIDCHECK rapidcheck REQUIRED)
target_link_libraries(properties_test PRIVATE tilesmith_fuzz ${RAPIDCHECK} GTest::gtest_main)
gtest_discover_tests(properties_test TEST_PREFIX properties. DISCOVERY_MODE PRE_TEST
                     NO_PRETTY_VALUES
                     PROPERTIES LABELS properties)
