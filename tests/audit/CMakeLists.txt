spherepow_library(simulated_cards GLUE
  SOURCES simulated_cards.cc
  DEPS spherepow_audit spherepow_fleet_peers)

spherepow_test(audit
  SOURCES auditor_test.cc burn_in_test.cc cards_test.cc claim_test.cc command_test.cc
          evidence_test.cc property_test.cc
  DEPS spherepow_simulated_cards spherepow_process_support)
add_dependencies(audit_test spherepow spherepow-prover spherepow-verifier)
target_compile_definitions(audit_test PRIVATE SPHEREPOW_COMMAND="$<TARGET_FILE:spherepow>")
