// The plain HTTP port: /livez, /readyz and /metrics.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "common/service/endpoint.h"

namespace httplib {
class Server;
}

namespace spherepow {

// It has threads of its own, so probes are answered however busy gRPC is.
class ProbeServer {
 public:
  // Both are called from several threads at once, until the server is destroyed.
  struct Handlers {
    std::function<absl::Status()> readiness;
    std::function<std::string()> metrics;
  };

  // Unavailable if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<ProbeServer>> Start(HostPort address,
                                                            const Handlers& handlers);
  ~ProbeServer();

  // With the port that was bound.
  const HostPort& address() const { return address_; }

 private:
  ProbeServer(std::unique_ptr<httplib::Server> http, HostPort address);

  const std::unique_ptr<httplib::Server> http_;
  const HostPort address_;
  std::thread listener_;
};

}  // namespace spherepow
