// The options of spherepow-gateway.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/options/command_line.h"
#include "common/service/endpoint.h"
#include "common/service/logging.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// As they are given. Each function that reads them is InvalidArgument naming the option.
struct Settings {
  std::string listen = "127.0.0.1:7480";
  std::string metrics = "127.0.0.1:7481";
  bool insecure = false;
  std::string prover = "127.0.0.1:7460";
  std::string verifier = "127.0.0.1:7470";
  ClientOptions client = {};  // Without its server.
  std::string verifier_name = {};
  std::string inference_node = {};
  std::string data_dir = {};
  int keep_rounds = 16;
  std::string rule = "statistical";
  double margin = GatewayOptions().margin;
  std::vector<std::string> allow_callback = {};
  double callback_timeout = absl::ToDoubleSeconds(GatewayOptions().callback_timeout);
  double post_interval = absl::ToDoubleSeconds(GatewayOptions().post_interval);
  double resume_within = absl::ToDoubleSeconds(GatewayOptions().resume_within);
  int64_t queue_size = GatewayOptions().queue_size;
  LogOptions log = {};

  void AddTo(Options options);

  absl::StatusOr<HostPort> ListenAddress() const;
  absl::StatusOr<ClientOptions> ProverOptions() const;
  absl::StatusOr<ClientOptions> VerifierOptions() const;
  absl::StatusOr<GatewayOptions> ToGatewayOptions() const;
};

}  // namespace spherepow::gateway
