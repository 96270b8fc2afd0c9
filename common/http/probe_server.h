// The plain HTTP port: /livez, /readyz and /metrics.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/http/http.h"
#include "common/http/metrics.h"

namespace spherepow {

// StartProbeServer starts a server with threads of its own, so probes are answered however busy the
// service is. Those threads call `readiness` and `metrics` until the server is destroyed. The
// server adds the series that every service has to those from `metrics`.
absl::StatusOr<std::unique_ptr<HttpServer>> StartProbeServer(
    const HostPort& address, const std::function<absl::Status()>& readiness,
    const MetricSource& metrics);

}  // namespace spherepow
