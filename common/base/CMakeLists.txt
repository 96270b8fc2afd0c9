spherepow_library(base
  SOURCES memory.cc text.cc
  DEPS absl::status absl::statusor absl::strings absl::str_format)
