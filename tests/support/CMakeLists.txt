spherepow_library(test_support GLUE
  SOURCES vectors.cc
  DEPS spherepow_engine GTest::gmock
  PRIVATE_DEPS nlohmann_json::nlohmann_json)
