// gRPC's credentials for the TLS options of a server or a client.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/http/endpoint.h"

namespace grpc {
class Channel;
class ChannelArguments;
class ServerCredentials;
}  // namespace grpc

namespace spherepow {

// Both functions below need valid options. The credentials read their files again every second. New
// certificates are used for new connections, and open connections are not affected.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeServerCredentials(
    const ServerOptions& options);
// MakeChannelWithTls makes a client's channel. If the server closes a connection at once, the
// failed call's error says so, and lists the possible causes.
std::shared_ptr<grpc::Channel> MakeChannelWithTls(const std::string& target, const TlsOptions& tls,
                                                  const grpc::ChannelArguments& arguments);

}  // namespace spherepow
