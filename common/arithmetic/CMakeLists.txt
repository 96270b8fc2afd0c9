spherepow_library(arithmetic
  SOURCES distance.cc rotation.cc
  DEPS spherepow_protocol)
