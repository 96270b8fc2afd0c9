// A client's connection to one of the services.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/service/endpoint.h"

namespace grpc {
class Channel;
}

namespace spherepow {

// Connects on first use, and again within a second or so after a server returns. Calls are spread
// over all addresses that the host's name has. InvalidArgument for a bad address or TLS file.
absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(const ClientOptions& options);

}  // namespace spherepow
