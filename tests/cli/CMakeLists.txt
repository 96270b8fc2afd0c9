spherepow_test(cli
  SOURCES commands_test.cc options_test.cc verify_test.cc
  DEPS spherepow_files spherepow_options spherepow_process_support)
add_dependencies(cli_test spherepow spherepow-verifier)
target_compile_definitions(cli_test PRIVATE SPHEREPOW_PROGRAM="$<TARGET_FILE:spherepow>")
