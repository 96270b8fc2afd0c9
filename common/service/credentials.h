// gRPC's credentials for the TLS options of a server or a client.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/service/endpoint.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace spherepow {

// Both need valid options. They look at the files every second; new ones serve new connections,
// and leave those that are open alone.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeServerCredentials(
    const ServerOptions& options);
std::shared_ptr<grpc::ChannelCredentials> MakeChannelCredentials(const TlsOptions& tls);

}  // namespace spherepow
