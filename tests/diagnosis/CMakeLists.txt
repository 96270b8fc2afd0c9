spherepow_test(diagnosis
  SOURCES bench_test.cc commands_test.cc
  DEPS spherepow_cli spherepow_fake_engine spherepow_process_support spherepow_reference_engine)
add_dependencies(diagnosis_test spherepow)
