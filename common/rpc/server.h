// A server for one gRPC service, with the extras that operators expect.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "common/http/certificates.h"
#include "common/http/endpoint.h"
#include "common/http/metrics.h"
#include "common/rpc/call_metrics.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc
namespace prometheus {
class Registry;
}

namespace spherepow {

class HttpServer;
class Listener;

// Besides the service itself, a server offers gRPC's health checks, gRPC's reflection and mutual
// TLS. It also has a plain HTTP port for probes and metrics. A process may run any number of
// servers. The class is thread-safe.
class Server {
 public:
  // Start starts a server, which at first reports that it is not ready. `service`, and whatever
  // `metrics` reads, must outlive the server. The error is InvalidArgument for bad options, and
  // Unavailable if an address cannot be bound.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options,
                                                       grpc::Service& service,
                                                       MetricSource metrics = {});
  ~Server();

  // Both addresses are HOST:PORT, with the ports that were bound. metrics_address is empty if the
  // server has no plain HTTP port.
  const std::string& address() const { return address_; }
  std::string metrics_address() const;

  // SetReadiness sets what /readyz and gRPC health say from now on. An error's message is shown as
  // the reason. A server whose certificate has expired is never ready, whatever is set here.
  void SetReadiness(const absl::Status& readiness);

  // Shutdown refuses new connections, and gives the calls in progress `grace` to end. It then
  // cancels the rest, and waits for their handlers. The plain HTTP port answers until the server is
  // destroyed.
  void Shutdown(absl::Duration grace);

 private:
  Server(const TlsOptions& tls, MetricSource metrics);

  absl::Status StartGrpc(const ServerOptions& options, grpc::Service& service);
  absl::Status readiness() const;
  void WriteMetrics(MetricWriter& writer);

  const MetricSource metrics_;
  const std::unique_ptr<prometheus::Registry> call_metrics_;
  std::string address_;
  std::string service_name_;
  CertificateWatch certificates_;
  CallWatch calls_;
  mutable Mutex mutex_;
  absl::Status readiness_ ABSL_GUARDED_BY(mutex_) = absl::UnavailableError("starting");
  // Our own listener accepts the connections, since gRPC stops accepting for good after some
  // errors. The listener is told when each call ends, and some calls end only while `grpc_` is
  // being destroyed. So the listener must outlive `grpc_`.
  std::unique_ptr<Listener> listener_;
  std::unique_ptr<grpc::Server> grpc_;
  std::function<void(int)> hand_over_;  // This gives gRPC a connection's descriptor.
  std::unique_ptr<HttpServer> probes_;
};

}  // namespace spherepow
