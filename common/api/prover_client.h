// These functions make gRPC clients for a prover.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/api/prover_api.h"
#include "common/http/endpoint.h"
#include "common/rpc/channel.h"

namespace spherepow {

struct ProverClientOptions {
  // `timeout` applies to every call except the streams.
  absl::Duration timeout = absl::Seconds(90);
  bool connect_at_once = false;  // If false, the client connects on first use.
  bool address_in_errors = true;
};

// ConnectToProver returns a client for the prover at `client.server`. If that host name has several
// addresses, the client uses one of them until the connection breaks.
//
// The client never retries a call. The error is Unavailable if no server answers, and DataLoss if
// the reply is malformed. Texts from the prover are made safe to print and are limited in length
// (common/api/host_reply.h).
absl::StatusOr<std::unique_ptr<ProverApi>> ConnectToProver(const ClientOptions& client,
                                                           const ProverClientOptions& options = {});

// ProverThrough returns a client for a prover that has no address, such as one behind SSH. `dialer`
// supplies the gRPC channel. The client's calls have no timeout.
std::unique_ptr<ProverApi> ProverThrough(ChannelDialer dialer, const std::string& name);

}  // namespace spherepow
