cmake_minimum_required(VERSION 3.25)
project(jobtracker VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(JOBTRACKER_TESTS "Build the tests" OFF)
option(JOBTRACKER_WERROR "Treat warnings as errors" OFF)
set(JOBTRACKER_SANITIZE "" CACHE STRING "For -fsanitize=; with fuzzer-no-link, builds the fuzzers too")

find_package(absl REQUIRED)
find_package(BZip2 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

if(JOBTRACKER_SANITIZE)
  add_compile_options(-fsanitize=${JOBTRACKER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${JOBTRACKER_SANITIZE})
endif()

# Generated code is not held to our warnings, so it comes first.
add_subdirectory(proto)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${JOBTRACKER_WERROR}>:-Werror>)
# GCC 12 reports overlaps that cannot happen inside std::string (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# Clang reports what libstdc++ 12 does inside std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

add_subdirectory(base)
add_subdirectory(splitmeta)
add_subdirectory(scheduler)
add_subdirectory(storage)
add_subdirectory(client)
add_subdirectory(server)
add_subdirectory(worker)
add_subdirectory(cli)
if(JOBTRACKER_TESTS)
  add_subdirectory(tests)
endif()
