find_package(CLI11 REQUIRED)

tilesmith_layer(cli
  USES fuzz reports
  LINKS CLI11::CLI11
  EXCLUDE "/main\\.cpp$")
set_source_files_properties(dispatch.cpp PROPERTIES
  COMPILE_DEFINITIONS TILESMITH_VERSION="${PROJECT_VERSION}")
# It runs once a command, and optimizing its library's templates costs more than it saves.
set_source_files_properties(terminal/options.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(tilesmith main.cpp)
target_link_libraries(tilesmith PRIVATE tilesmith_cli Threads::Threads)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(cli_test PRIVATE onnx)
add_library(failing_disk SHARED tests/programs/failing_disk.c)
set_target_properties(failing_disk PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS _GNU_SOURCE)
add_executable(host tests/programs/host.c)
set_target_properties(host PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "" COMPILE_DEFINITIONS _GNU_SOURCE
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_include_directories(host PRIVATE ${PROJECT_SOURCE_DIR}/compiler/runtime/api)
target_link_libraries(host PRIVATE m)
add_dependencies(cli_test host tilesmith stand_in_driver faulty-worker failing_disk)
gtest_discover_tests(cli_test TEST_FILTER Smoke.* DISCOVERY_MODE PRE_TEST PROPERTIES LABELS smoke)
target_compile_definitions(cli_test PRIVATE TILESMITH_BINARY="$<TARGET_FILE:tilesmith>"
                           TILESMITH_HOST="$<TARGET_FILE:host>"
                           TILESMITH_FAULTY_WORKER="$<TARGET_FILE:faulty-worker>"
                           TILESMITH_FAILING_DISK="$<TARGET_FILE:failing_disk>"
                           TILESMITH_STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>")
add_dependencies(tilesmith tilesmith-fuzzer)
