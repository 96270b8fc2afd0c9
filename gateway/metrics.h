// These functions write the gateway's Prometheus metrics for /metrics (docs/metrics.md).
#pragma once

#include "common/http/metrics.h"
#include "gateway/context.h"
#include "gateway/peer.h"

namespace spherepow::gateway {

void WriteGatewayMetrics(Context& context, MetricWriter& writer);
// WritePeerMetrics writes whether `peer` is up. A peer is the gateway's prover or its verifier.
void WritePeerMetrics(const Peer& peer, MetricWriter& writer);

}  // namespace spherepow::gateway
