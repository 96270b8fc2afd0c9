// WriteProverMetrics writes a prover's Prometheus metrics (docs/metrics.md).
#pragma once

#include "common/http/metrics.h"
#include "prover/prover.h"

namespace spherepow {

void WriteProverMetrics(Prover& prover, MetricWriter& writer);

}  // namespace spherepow
