#include "common/service/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/service/call_metrics.h"
#include "common/service/credentials.h"
#include "common/service/probe_server.h"
#include "prometheus/registry.h"

namespace spherepow {
namespace {

void EnableHealthAndReflection() {
  static std::once_flag once;
  std::call_once(once, [] {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  });
}

void SetLimits(const ServerOptions& options, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(options.max_message_bytes);
  // Each call holds a thread, and one more waits for the next call.
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(options.max_calls + 1));
  // By default a second process could bind the same port and take half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  if (options.max_connection_seconds > 0) {
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                               1000 * options.max_connection_seconds);
  }
  // Frees the calls of a client that vanished, and lets clients ping us for the same reason.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options,
                                                      grpc::Service& service,
                                                      MetricSource metrics) {
  SP_RETURN_IF_ERROR(ValidateServerOptions(options));
  auto server = absl::WrapUnique(new Server(std::move(metrics)));
  if (!options.metrics.empty()) {
    SP_ASSIGN_OR_RETURN(const HostPort address, ParseHostPort("metrics", options.metrics));
    const Server* self = server.get();
    SP_ASSIGN_OR_RETURN(server->probes_,
                        StartProbeServer(
                            address, [self] { return self->readiness(); },
                            [self](MetricWriter& writer) { self->WriteMetrics(writer); }));
  }
  SP_RETURN_IF_ERROR(server->StartGrpc(options, service));
  return server;
}

Server::Server(MetricSource metrics)
    : metrics_(std::move(metrics)), call_metrics_(std::make_unique<prometheus::Registry>()) {}

Server::~Server() {
  if (grpc_) Shutdown(absl::ZeroDuration());
}

absl::Status Server::StartGrpc(const ServerOptions& options, grpc::Service& service) {
  SP_ASSIGN_OR_RETURN(HostPort address, ParseHostPort("listen", options.listen));
  SP_ASSIGN_OR_RETURN(const auto credentials, MakeServerCredentials(options));
  EnableHealthAndReflection();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address.ToString(), credentials, &address.port);
  builder.RegisterService(&service);
  SetLimits(options, builder);
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(MakeCallMetrics(*call_metrics_));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));
  grpc_ = builder.BuildAndStart();
  if (!grpc_) {
    return absl::UnavailableError(
        absl::StrCat("listen: cannot listen on ", options.listen,
                     "; the port may be in use, or the address not this machine's"));
  }
  grpc_->GetHealthCheckService()->SetServingStatus(false);
  address_ = address.ToString();
  return absl::OkStatus();
}

std::string Server::metrics_address() const { return probes_ ? probes_->address().ToString() : ""; }

void Server::SetReadiness(const absl::Status& readiness) {
  const std::lock_guard lock(mutex_);
  if (readiness.ok() != readiness_.ok()) {
    grpc_->GetHealthCheckService()->SetServingStatus(readiness.ok());
  }
  readiness_ = readiness;
}

void Server::Shutdown(absl::Duration grace) {
  SetReadiness(absl::UnavailableError("shutting down"));
  grpc_->Shutdown(absl::ToChronoTime(absl::Now() + grace));
}

absl::Status Server::readiness() const {
  const std::lock_guard lock(mutex_);
  return readiness_;
}

void Server::WriteMetrics(MetricWriter& writer) const {
  writer.Add(call_metrics_->Collect());
  if (metrics_) metrics_(writer);
}

}  // namespace spherepow
