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

// Through a CallWatch, the interceptor tells the server which calls are in progress.
struct CallWatch {
  std::atomic<int> in_progress = 0;
  // `on_call` is invoked twice for each call: with 1 when the call's first request arrives, and
  // with -1 when the call ends. Its first argument is gRPC's name for the peer.
  std::function<void(const std::string&, int)> on_call;
};

// The interceptor counts and times every call, and records the figures in `registry`. Both
// arguments must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeCallMetrics(
    prometheus::Registry& registry, CallWatch& watch);

}  // namespace spherepow
