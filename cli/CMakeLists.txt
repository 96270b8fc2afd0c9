# The services inside a command's own process.
spherepow_library(local GLUE
  SOURCES local_fleet.cc local_verifier.cc
  DEPS spherepow_engine_options spherepow_fleet spherepow_verifier_devices
  PRIVATE_DEPS spherepow_prover_service spherepow_verifier_service)

spherepow_library(cli GLUE
  SOURCES
    audit.cc
    audit_burn_in.cc
    audit_options.cc
    audit_output.cc
    audit_replay.cc
    bench.cc
    bench_memory.cc
    calibrate.cc
    command.cc
    commit.cc
    distance.cc
    driving.cc
    engines.cc
    epoch.cc
    nonce_list.cc
    open.cc
    progress.cc
    prove.cc
    save_proofs.cc
    selftest.cc
    shape_options.cc
    ssh_hosts.cc
    status.cc
    time_forecast.cc
    trace.cc
    trace_file.cc
    tune.cc
    verdict_text.cc
    verify.cc
  DEPS
    spherepow_audit
    spherepow_api
    spherepow_device
    spherepow_engine_options
    spherepow_epoch
    spherepow_files
    spherepow_local
    spherepow_logging
    spherepow_memory
    spherepow_selftest
    spherepow_signals
    spherepow_tuning
    spherepow_verifier_devices
    spherepow_verifier_documents)

add_executable(spherepow main.cc)
target_link_libraries(spherepow PRIVATE spherepow_cli)
