# Language, flags and output folders that hold for every target.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A dependency sets this later. Left to it, a second configuration would change the flags.
set(THREADS_PREFER_PTHREAD_FLAG ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(DEPS)
  list(PREPEND CMAKE_PREFIX_PATH ${DEPS})
  # Without -L the compiler links its own libstdc++, which is older than the packages need.
  add_link_options(-L${DEPS}/lib LINKER:-rpath,${DEPS}/lib)
endif()
add_link_options(LINKER:--as-needed)

# The packaged Abseil is built with NDEBUG, and its headers must agree with it.
add_compile_definitions(NDEBUG)
# Spec §1: the compiler must not fuse a multiplication and an addition.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-Wall;-Wextra>")
if(SPHEREPOW_WERROR)
  set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
endif()
include_directories(${PROJECT_SOURCE_DIR})

# GCC spends about a seventh of its time collecting its own garbage. This lets it use 768 MB before
# it starts to, which changes no generated code. The linter's build has no unity, and is read by Clang.
if(SPHEREPOW_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=786432>)
endif()
