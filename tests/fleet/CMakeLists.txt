spherepow_library(fleet_peers
  SOURCES peers.cc simulated_fleet.cc
  DEPS spherepow_engines spherepow_fleet spherepow_prover_harness spherepow_prover_service
       spherepow_test_support spherepow_verifier_service)
set_source_files_properties(peers.cc PROPERTIES COMPILE_OPTIONS -O0)

spherepow_test(fleet
  SOURCES files_test.cc rate_test.cc window_test.cc
  DEPS spherepow_fleet_peers spherepow_process_support)
