# A project that uses Tilesmith's compiler: the installed one, or with -DTILESMITH_GIT=URL a clone.
cmake_minimum_required(VERSION 3.25)
project(Matmul LANGUAGES CXX)

if(TILESMITH_GIT)
  set(TILESMITH_TAG main CACHE STRING "A branch, a tag or a commit")
  include(FetchContent)
  FetchContent_Declare(Tilesmith GIT_REPOSITORY ${TILESMITH_GIT} GIT_TAG ${TILESMITH_TAG})
  FetchContent_MakeAvailable(Tilesmith)
else()
  find_package(Tilesmith 0.1 REQUIRED)
endif()

add_executable(matmul matmul.cpp)
target_link_libraries(matmul PRIVATE Tilesmith::compiler)
