# find_package(spherepow) gives the target spherepow::verifier.
if(TARGET spherepow::verifier)
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/spherepow-targets.cmake")

# A process has one C++ runtime, and the bundled libraries may need a newer one than the system's.
get_filename_component(_spherepow_runtime
  "${CMAKE_CURRENT_LIST_DIR}/../../spherepow/libstdc++.so.6" ABSOLUTE)
if(EXISTS "${_spherepow_runtime}")
  set_property(TARGET spherepow::verifier APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES "${_spherepow_runtime}")
endif()
unset(_spherepow_runtime)
