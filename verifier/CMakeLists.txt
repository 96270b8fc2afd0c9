# Sampling and the rules, which need no engine.
spherepow_library(verdict GLUE
  SOURCES sample.cc statistics.cc verdict.cc
  DEPS spherepow_protocol
  PRIVATE_DEPS OpenSSL::Crypto)

# The core takes engines, and needs neither gRPC nor libtorch.
spherepow_library(verifier GLUE
  SOURCES device_worker.cc job_queue.cc verifier.cc
  DEPS spherepow_device spherepow_selftest spherepow_verdict)

spherepow_library(verifier_devices GLUE
  SOURCES devices.cc
  DEPS spherepow_engines spherepow_verifier)

if(TARGET spherepow_files)
  spherepow_library(verifier_documents GLUE
    SOURCES documents.cc
    DEPS spherepow_files spherepow_verdict)
endif()

if(SPHEREPOW_LIBRARY)
  add_subdirectory(library)
endif()

if(NOT SPHEREPOW_PROGRAMS)
  return()
endif()

spherepow_library(verifier_wire GLUE
  SOURCES wire.cc
  DEPS spherepow_convert spherepow_verdict spherepow_verifier_api)

spherepow_library(verifier_client GLUE
  SOURCES client.cc
  DEPS spherepow_channel spherepow_verifier_wire)

spherepow_library(verifier_service GLUE
  SOURCES metrics.cc service.cc
  DEPS spherepow_service spherepow_verifier spherepow_verifier_wire
  PRIVATE_DEPS absl::absl_log)

add_executable(spherepow-verifier main.cc)
target_link_libraries(spherepow-verifier PRIVATE
  spherepow_options spherepow_program spherepow_verifier_devices spherepow_verifier_service)
