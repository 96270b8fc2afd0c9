// Watches a service between rounds too, so that a wrong address shows before it costs an epoch.
#pragma once

#include <atomic>
#include <memory>

#include "common/service/channel.h"
#include "common/service/metrics.h"

namespace spherepow::gateway {

class Peer {
 public:
  Peer(const char* name, std::shared_ptr<grpc::Channel> channel)
      : name_(name), channel_(std::move(channel)) {}

  // Never waits. It logs a change. For one thread.
  void Poll();
  // For any thread.
  void WriteMetrics(MetricWriter& writer) const;

 private:
  enum class Connection { kUnknown, kUp, kDown };

  const char* const name_;
  const std::shared_ptr<grpc::Channel> channel_;
  std::atomic<Connection> connection_ = Connection::kUnknown;
};

}  // namespace spherepow::gateway
