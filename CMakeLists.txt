cmake_minimum_required(VERSION 3.25)
project(spherepow VERSION 0.1.0 LANGUAGES CXX)

option(SPHEREPOW_CUDA "Build the GPU engines if a CUDA compiler is found" ON)
option(SPHEREPOW_TORCH "Build the torch engine" ON)
option(SPHEREPOW_PROGRAMS "Build the services and the command line, which need gRPC" ON)
option(SPHEREPOW_TESTS "Build the tests" ON)
option(SPHEREPOW_TOOLS "Build the kernel search and the benchmarks of single kernels" OFF)
option(SPHEREPOW_WERROR "Treat compiler warnings as errors" OFF)
set(DEPS "" CACHE PATH "Folder of the environment that holds the dependencies")

include(cmake/settings.cmake)
include(cmake/cuda.cmake)
include(cmake/targets.cmake)

find_package(absl CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(common)

if(SPHEREPOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
