// The gateway's own series on /metrics.
#pragma once

#include "common/service/metrics.h"
#include "gateway/context.h"

namespace spherepow::gateway {

void WriteGatewayMetrics(Context& context, MetricWriter& writer);

}  // namespace spherepow::gateway
