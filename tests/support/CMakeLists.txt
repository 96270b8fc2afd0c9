spherepow_library(test_support GLUE
  SOURCES repeatable_seed.cc simulated_clock.cc vectors.cc
  DEPS spherepow_engine GTest::gmock
  PRIVATE_DEPS nlohmann_json::nlohmann_json)

spherepow_library(process_support GLUE
  SOURCES authority.cc process.cc
  DEPS spherepow_base absl::time
  PRIVATE_DEPS absl::absl_check OpenSSL::Crypto)
target_compile_definitions(spherepow_process_support PRIVATE
  SPHEREPOW_BIN_DIR="${PROJECT_BINARY_DIR}/bin")

spherepow_library(fake_engine GLUE
  SOURCES fake_engine.cc
  DEPS spherepow_device)

# It replaces operator new, so only the tests of shortages link it.
spherepow_library(shortages GLUE SOURCES shortages.cc DEPS Threads::Threads)
