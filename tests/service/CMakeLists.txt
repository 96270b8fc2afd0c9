spherepow_test(service
  SOURCES prover_program_test.cc server_test.cc
  DEPS spherepow_engines spherepow_files spherepow_health_api spherepow_prover_harness
       spherepow_prover_service)
add_dependencies(service_test spherepow spherepow-prover)
