// The options of spherepow-gateway.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/http/endpoint.h"
#include "common/options/command_line.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// Settings holds the options as the user gave them. Its methods check and convert the options. An
// error is InvalidArgument, and names the bad option.
struct Settings {
  std::string listen = "127.0.0.1:7480";
  std::string metrics = "127.0.0.1:7481";
  bool insecure = false;
  std::string prover = "127.0.0.1:7460";
  std::string verifier = "127.0.0.1:7470";
  ClientOptions client = {};  // Its `server` is not set here.
  std::string verifier_name = {};
  std::string inference_node = {};
  std::string data_dir = {};
  int keep_rounds = 16;
  std::optional<std::string> rule = {};
  std::vector<std::string> allow_callback = {};
  GatewayOptions gateway = {};  // Its `rule` and `callbacks` are not set here.

  void AddTo(Options options);

  absl::StatusOr<HostPort> ListenAddress() const;
  absl::StatusOr<ClientOptions> ProverOptions() const;
  absl::StatusOr<ClientOptions> VerifierOptions() const;
  absl::StatusOr<GatewayOptions> ToGatewayOptions() const;
};

}  // namespace spherepow::gateway
