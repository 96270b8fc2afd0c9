#include "gateway/peer.h"

#include <grpcpp/channel.h>

#include "absl/log/absl_log.h"

namespace spherepow::gateway {

void Peer::Poll() {
  const grpc_connectivity_state state = channel_->GetState(/*try_to_connect=*/true);
  if (state == GRPC_CHANNEL_READY) {
    const bool news = connection_.exchange(Connection::kUp) != Connection::kUp;
    ABSL_LOG_IF(INFO, news) << "connected to the " << name_;
  } else if (state == GRPC_CHANNEL_TRANSIENT_FAILURE) {
    const bool news = connection_.exchange(Connection::kDown) != Connection::kDown;
    ABSL_LOG_IF(WARNING, news) << "cannot connect to the " << name_;
  }
}

void Peer::WriteMetrics(MetricWriter& writer) const {
  writer.Gauge("spherepow_gateway_peer_up", "1 while the gateway can connect to the service.",
               connection_ == Connection::kUp ? 1 : 0, {{"peer", name_}});
}

}  // namespace spherepow::gateway
