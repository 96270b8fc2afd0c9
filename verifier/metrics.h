// WriteVerifierMetrics writes a verifier's statistics as Prometheus metrics (docs/metrics.md).
#pragma once

#include "common/http/metrics.h"
#include "verifier/options.h"

namespace spherepow {

void WriteVerifierMetrics(const VerifierStats& stats, MetricWriter& writer);

}  // namespace spherepow
