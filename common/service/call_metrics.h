// The usual grpc_server_* series.
#pragma once

#include <memory>

namespace grpc::experimental {
class ServerInterceptorFactoryInterface;
}
namespace prometheus {
class Registry;
}

namespace spherepow {

// Counts and times every call in `registry`, which must outlive the server.
std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeCallMetrics(
    prometheus::Registry& registry);

}  // namespace spherepow
