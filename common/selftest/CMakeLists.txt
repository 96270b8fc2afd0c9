spherepow_library(selftest GLUE
  SOURCES selftest.cc trace.cc
  DEPS spherepow_engine)
