#include "common/service/probe_server.h"

#include <httplib.h>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"

namespace spherepow {
namespace {

constexpr char kText[] = "text/plain; charset=utf-8";

void Configure(httplib::Server& http) {
  constexpr size_t kIdleThreads = 2;
  constexpr size_t kMostThreads = 32;
  constexpr size_t kMostWaiting = 256;
  http.new_task_queue = [] {
    return new httplib::ThreadPool(kIdleThreads, kMostThreads, kMostWaiting);
  };
  // An open connection holds a thread, so none is kept.
  http.set_keep_alive_max_count(1);
  http.set_keep_alive_timeout(2);
  http.set_read_timeout(2);
  http.set_payload_max_length(1024);
  // The default, SO_REUSEPORT, would let a second process share the port unnoticed.
  http.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<ProbeServer>> ProbeServer::Start(HostPort address,
                                                                const Handlers& handlers) {
  auto http = std::make_unique<httplib::Server>();
  Configure(*http);
  http->Get("/livez", [](const httplib::Request&, httplib::Response& response) {
    response.set_content("ok\n", kText);
  });
  http->Get("/readyz", [handlers](const httplib::Request&, httplib::Response& response) {
    const absl::Status readiness = handlers.readiness();
    response.status = readiness.ok() ? httplib::OK_200 : httplib::ServiceUnavailable_503;
    response.set_content(absl::StrCat(readiness.ok() ? "ok" : readiness.message(), "\n"), kText);
  });
  http->Get("/metrics", [handlers](const httplib::Request&, httplib::Response& response) {
    response.set_content(handlers.metrics(), "text/plain; version=0.0.4; charset=utf-8");
  });
  const int port = address.port == 0 ? http->bind_to_any_port(address.host)
                   : http->bind_to_port(address.host, address.port) ? address.port
                                                                    : -1;
  if (port < 0) {
    return absl::UnavailableError(
        absl::StrCat("metrics: cannot listen on ", address.ToString(),
                     "; the port may be in use, or the address not this machine's"));
  }
  address.port = port;
  return absl::WrapUnique(new ProbeServer(std::move(http), std::move(address)));
}

ProbeServer::ProbeServer(std::unique_ptr<httplib::Server> http, HostPort address)
    : http_(std::move(http)),
      address_(std::move(address)),
      listener_([this] { http_->listen_after_bind(); }) {
  http_->wait_until_ready();  // Until then, stop() would do nothing.
}

ProbeServer::~ProbeServer() {
  http_->stop();
  listener_.join();
}

}  // namespace spherepow
