spherepow_library(device GLUE
  SOURCES clock.cc guarded_model.cc simulated_clock.cc
  DEPS spherepow_engine absl::time Threads::Threads)
