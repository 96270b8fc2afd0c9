# Helpers that declare the project's targets.

set(SPHEREPOW_GLUE_OPTIONS $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitize>:-O0>)

# spherepow_library(NAME SOURCES ... [DEPS ...] [PRIVATE_DEPS ...] [GLUE])
# A static library spherepow_NAME. GLUE marks code off the hot path. To save time it is built at
# -O1 and in batches, so two of its sources must not give one name to different things.
function(spherepow_library name)
  cmake_parse_arguments(ARG "GLUE" "" "SOURCES;DEPS;PRIVATE_DEPS" ${ARGN})
  add_library(spherepow_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(spherepow_${name} PUBLIC ${ARG_DEPS} PRIVATE ${ARG_PRIVATE_DEPS})
  if(ARG_GLUE)
    target_compile_options(spherepow_${name} PRIVATE ${SPHEREPOW_GLUE_OPTIONS})
    set_target_properties(spherepow_${name} PROPERTIES
      UNITY_BUILD ${SPHEREPOW_UNITY} UNITY_BUILD_BATCH_SIZE 14)
    spherepow_share_headers(spherepow_${name})
  endif()
endfunction()

# spherepow_share_headers(TARGET)
# Nearly half of the time for glue goes into parsing headers, so the most common ones are compiled
# once for all of it. A build without unity does not do that, and so finds missing includes.
function(spherepow_share_headers target)
  if(NOT SPHEREPOW_UNITY OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    return()
  endif()
  if(NOT TARGET spherepow_headers)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/headers.cc CONTENT "")
    add_library(spherepow_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cc)
    target_link_libraries(spherepow_headers PRIVATE absl::statusor Threads::Threads)
    target_compile_options(spherepow_headers PRIVATE ${SPHEREPOW_GLUE_OPTIONS})
    target_precompile_headers(spherepow_headers PRIVATE
      <algorithm> <array> <atomic> <cmath> <condition_variable> <deque> <filesystem> <functional>
      <map> <memory> <mutex> <optional> <ranges> <set> <span> <string> <thread> <variant> <vector>
      <absl/container/flat_hash_map.h> <absl/log/absl_log.h> <absl/status/statusor.h>
      <absl/strings/cord.h> <absl/strings/str_cat.h> <absl/strings/str_format.h>
      <absl/strings/str_join.h> <absl/strings/str_split.h> <absl/time/time.h>)
  endif()
  target_link_libraries(${target} PRIVATE absl::statusor Threads::Threads)
  target_precompile_headers(${target} REUSE_FROM spherepow_headers)
endfunction()

# spherepow_test(NAME SOURCES ... [DEPS ...])
# A GoogleTest program NAME_test in build/tests/, built at -O0 to save time. One ctest entry runs
# it all, so that its cases share loaded models.
function(spherepow_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;DEPS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${ARG_DEPS} spherepow_test_support GTest::gmock_main)
  target_compile_options(${name}_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  set_target_properties(${name}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
