find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

tilesmith_layer(cli
  USES fuzz
  LINKS CLI11::CLI11 nlohmann_json::nlohmann_json
  EXCLUDE "/main\\.cpp$")
set_source_files_properties(dispatch.cpp PROPERTIES
  COMPILE_DEFINITIONS TILESMITH_VERSION="${PROJECT_VERSION}")
# These run once a command, and optimizing their libraries' templates costs more than it saves.
set_source_files_properties(options.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(tilesmith main.cpp)
target_link_libraries(tilesmith PRIVATE tilesmith_cli Threads::Threads)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(cli_test PRIVATE onnx)
add_dependencies(cli_test tilesmith stand_in_driver)
target_compile_definitions(cli_test PRIVATE TILESMITH_BINARY="$<TARGET_FILE:tilesmith>"
                           TILESMITH_STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>")
add_dependencies(tilesmith tilesmith-fuzzer)
