spherepow_library(reference_engine
  SOURCES reference_engine.cc steps.cc weights.cc
  DEPS spherepow_engine)
