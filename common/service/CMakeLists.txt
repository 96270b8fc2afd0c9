spherepow_library(convert GLUE
  SOURCES convert.cc
  DEPS spherepow_protocol spherepow_types_api)

spherepow_library(channel GLUE
  SOURCES channel.cc credentials.cc endpoint.cc
  DEPS spherepow_base gRPC::grpc++
  PRIVATE_DEPS absl::absl_log OpenSSL::Crypto)

spherepow_library(service GLUE
  SOURCES call_metrics.cc metrics.cc probe_server.cc server.cc
  DEPS spherepow_channel absl::time prometheus-cpp::core
  PRIVATE_DEPS spherepow_health_api gRPC::grpc++_reflection httplib::httplib anl)

spherepow_library(program GLUE
  SOURCES logging.cc program.cc
  DEPS spherepow_engines spherepow_service absl::absl_log
  PRIVATE_DEPS absl::log_globals absl::log_initialize CLI11::CLI11 nlohmann_json::nlohmann_json)

set_source_files_properties(metrics.cc program.cc PROPERTIES
  COMPILE_DEFINITIONS SPHEREPOW_VERSION="${PROJECT_VERSION}")
# Optimising these header-only libraries would take half a minute and gain nothing.
set_source_files_properties(logging.cc probe_server.cc program.cc PROPERTIES COMPILE_OPTIONS -O0)
