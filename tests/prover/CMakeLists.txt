spherepow_library(prover_harness GLUE
  SOURCES harness.cc
  DEPS spherepow_fake_engine spherepow_process_support spherepow_prover spherepow_test_support)

spherepow_test(prover
  SOURCES devices_test.cc journal_test.cc nonces_test.cc rounds_test.cc
  DEPS spherepow_engines spherepow_files spherepow_prover_harness)
