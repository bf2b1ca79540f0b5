# Each layer uses only layers above it.

find_package(nlohmann_json REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
tilesmith_layer(support LINKS ICU::uc)
target_link_libraries(tilesmith_support PUBLIC nlohmann_json::nlohmann_json)

tilesmith_layer(ir USES support)

tilesmith_layer(arith USES ir TESTS_USE analysis)
include(arith/rules/Embed.cmake)

tilesmith_layer(analysis USES arith)
tilesmith_layer(schedule USES analysis TESTS_USE autoschedule)
tilesmith_layer(autoschedule USES schedule)
tilesmith_layer(lower USES schedule TESTS_USE autoschedule)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_library(llvm_headers_and_library INTERFACE)
target_include_directories(llvm_headers_and_library SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_headers_and_library INTERFACE LLVM)
tilesmith_layer(codegen USES lower LINKS llvm_headers_and_library)

find_package(Boost REQUIRED COMPONENTS context)
tilesmith_layer(runtime USES ir LINKS Threads::Threads Boost::context ${CMAKE_DL_LIBS}
                EXCLUDE "/stand_in/|/races/|/api/library\\.cpp$")
if(TILESMITH_SANITIZE)
  add_library(sanitizer_defaults OBJECT ../cmake/sanitizer_defaults.c)
  set_target_properties(sanitizer_defaults PROPERTIES COMPILE_OPTIONS "")
  target_link_libraries(tilesmith_runtime INTERFACE $<TARGET_OBJECTS:sanitizer_defaults>)
endif()

tilesmith_layer(driver USES autoschedule lower codegen runtime)
tilesmith_layer(graph USES driver TESTS_USE onnx)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
tilesmith_layer(onnx USES graph LINKS onnx onnx_proto)

# These decide what code is made. An index past the end of a container is a crash in them, and not
# a matter of luck, so that what the fuzzer sees the reducer sees too.
set(TILESMITH_DECIDING_LAYERS ir arith analysis schedule autoschedule lower graph onnx
    CACHE INTERNAL "")
foreach(layer IN LISTS TILESMITH_DECIDING_LAYERS)
  target_compile_definitions(tilesmith_${layer} PRIVATE _GLIBCXX_ASSERTIONS)
endforeach()

tilesmith_layer(export USES graph TESTS_USE onnx EXCLUDE "/loader/")
include(export/Runtime.cmake)

tilesmith_layer(tilesmith USES export)
include(tilesmith/Library.cmake)
if(TILESMITH_LIBRARY_ONLY)
  return()
endif()

add_executable(tilesmith-loader export/loader/main.cpp)
target_link_libraries(tilesmith-loader PRIVATE tilesmith_runtime)
add_dependencies(tilesmith_export tilesmith-loader)

add_executable(races runtime/races/main.cpp ${portable_runtime} runtime/api/dlpack.cpp
                     runtime/api/library.cpp)
make_portable(races -O1 -gline-tables-only -fsanitize=thread)
set_target_properties(races PROPERTIES LINK_OPTIONS "-fuse-ld=lld;-fsanitize=thread"
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME races.TheRuntimeHasNone COMMAND races)
add_test(NAME races.APlantedOneIsSeen COMMAND races --race)
set_tests_properties(races.TheRuntimeHasNone races.APlantedOneIsSeen PROPERTIES LABELS races)
set_tests_properties(races.APlantedOneIsSeen PROPERTIES PASS_REGULAR_EXPRESSION "data race")

tilesmith_layer(remote USES graph EXCLUDE "/worker/")
include(remote/Worker.cmake)

find_package(SQLite3 REQUIRED)
find_library(XGBOOST_LIBRARY xgboost REQUIRED)
tilesmith_layer(tune USES remote LINKS SQLite::SQLite3 ${XGBOOST_LIBRARY})

# Tests write their models in ONNX's text syntax.
target_link_libraries(graph_test PRIVATE onnx)
target_link_libraries(export_test PRIVATE onnx)

# Tests load this in the place of NVIDIA's driver.
add_library(stand_in_driver SHARED runtime/gpu/stand_in/driver.cpp)
target_link_libraries(stand_in_driver PRIVATE tilesmith_runtime)
set_target_properties(stand_in_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand-in)
add_dependencies(export_test stand_in_driver)
target_compile_definitions(export_test PRIVATE
  TILESMITH_STAND_IN_DRIVER="$<TARGET_FILE:stand_in_driver>")
