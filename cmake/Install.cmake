# `cmake --install`, and CPack's .deb and tarball. The programs find one another and their data
# relative to themselves, so the tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS compiler EXPORT TilesmithConfig LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(FILES compiler/tilesmith/compiler.h compiler/runtime/api/tilesmith.h DESTINATION include/tilesmith)
install(EXPORT TilesmithConfig NAMESPACE Tilesmith:: DESTINATION lib/cmake/Tilesmith)
write_basic_package_version_file(TilesmithConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TilesmithConfigVersion.cmake DESTINATION lib/cmake/Tilesmith)
if(TILESMITH_LIBRARY_ONLY)
  return()
endif()

set(programs tilesmith tilesmith-fuzzer tilesmith-loader tilesmith-worker)
install(TARGETS ${programs} DESTINATION bin)
if(has_other_architecture)
  list(APPEND programs tilesmith-worker-${other_architecture})
  install(FILES $<TARGET_FILE:tilesmith-worker-${other_architecture}> DESTINATION share/tilesmith/workers)
  # dpkg-shlibdeps must find that worker's libraries. Copies belong to no package, so the .deb does
  # not come to depend on the other architecture.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/other-libraries)
  foreach(library libc.so.6 libm.so.6)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${other_target} -print-file-name=${library}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(EXISTS ${path})
      configure_file(${path} ${CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS}/${library} COPYONLY)
    endif()
  endforeach()
endif()
install(DIRECTORY adapters corpus DESTINATION share/tilesmith PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/tilesmith)
install(DIRECTORY examples DESTINATION share/doc/tilesmith)
install(DIRECTORY docs reports DESTINATION share/doc/tilesmith
        FILES_MATCHING REGEX "\\.(md|png|svg)$" PATTERN render EXCLUDE)

function(install_completions shell name folder)
  set(script ${PROJECT_BINARY_DIR}/share/${folder}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${script} COMMAND tilesmith completions ${shell} > ${script} DEPENDS tilesmith)
  install(FILES ${script} DESTINATION share/${folder})
  set(completions ${completions} ${script} PARENT_SCOPE)
endfunction()
install_completions(bash tilesmith bash-completion/completions)
install_completions(zsh _tilesmith zsh/vendor-completions)
install_completions(fish tilesmith.fish fish/vendor_completions.d)
add_custom_target(installable ALL DEPENDS compiler ${programs} ${completions})

if(NOT TILESMITH_SANITIZE)
  add_test(NAME install.works-where-it-is-moved COMMAND bash -ec [[
    scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT
    "$0" --install "$1" --prefix "$scratch/first" >/dev/null
    mv "$scratch/first" "$scratch/déjà vu"
    "$2/ci/try-installed" "$scratch/déjà vu"]] ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
  set_tests_properties(install.works-where-it-is-moved PROPERTIES LABELS install)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tilesmith)
set(CPACK_PACKAGE_CONTACT "The Tilesmith project")
set(CPACK_PACKAGE_DESCRIPTION "Compiles .tile programs and ONNX models for CPUs, CUDA and OpenCL, and fuzzes and tunes them.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tilesmith-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# `compile` and `tune` link with these.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, lld-22")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "oclgrind, pocl-opencl-icd, ocl-icd-libopencl1, python3-venv")
include(CPack)
