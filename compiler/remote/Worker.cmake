# tilesmith-worker, for this architecture and for the other. It links neither LLVM nor Z3.
add_executable(tilesmith-worker remote/worker/main.cpp)
target_link_libraries(tilesmith-worker PRIVATE tilesmith_runtime)
add_dependencies(tilesmith_remote tilesmith-worker)

add_executable(faulty-worker remote/worker/faulty.cpp)
target_link_libraries(faulty-worker PRIVATE tilesmith_runtime)
set_target_properties(faulty-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(has_other_architecture)
  block()
    file(GLOB server runtime/remote/*.cpp)
    list(FILTER server EXCLUDE REGEX "_test\\.cpp$")
    set(target tilesmith-worker-${other_architecture})
    add_executable(${target} remote/worker/main.cpp ${server} ${portable_runtime})
    make_portable(${target} ${other_target})
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF
      LINK_OPTIONS "${other_target};-fuse-ld=lld;-static-libstdc++;-static-libgcc;-Wl,--gc-sections")
    # The kernels that it loads may call any of the mathematical functions.
    target_link_libraries(${target} PRIVATE -Wl,--no-as-needed m)
  endblock()
endif()
