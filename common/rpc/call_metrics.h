// An interceptor that counts a server's calls, in the usual grpc_server_* series.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

namespace grpc::experimental {
class ServerInterceptorFactoryInterface;
}
namespace prometheus {
class Registry;
}

namespace spherepow {

// A CallWatch tells the server itself which calls are in progress.
struct CallWatch {
  std::atomic<int> in_progress = 0;
  // `on_call` gets gRPC's name for the peer, and a number: 1 at a call's first request, and -1 at
  // that call's end.
  std::function<void(const std::string&, int)> on_call;
};

// The interceptor counts and times every call in `registry`. Both arguments must outlive the
// server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeCallMetrics(
    prometheus::Registry& registry, CallWatch& watch);

}  // namespace spherepow
