// The plain HTTP port: /livez, /readyz and /metrics.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/http/http.h"
#include "common/http/metrics.h"

namespace spherepow {

// StartProbeServer starts a server with threads of its own, so probes are answered however busy the
// service is. Those threads call `readiness` and `metrics` until the server is destroyed. /metrics
// shows what `metrics` writes, and also the metrics that are common to all services.
absl::StatusOr<std::unique_ptr<HttpServer>> StartProbeServer(
    const HostPort& address, const std::function<absl::Status()>& readiness,
    const MetricSource& metrics);

}  // namespace spherepow
