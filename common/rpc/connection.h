// A client's connection to one server. The connection finds the server again if the server's host
// name begins to resolve to another address.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "common/rpc/channel.h"

namespace spherepow {

// A connection is thread-safe.
class Connection {
 public:
  // The arguments and the errors are those of MakeChannel.
  static absl::StatusOr<std::shared_ptr<Connection>> Create(const ClientOptions& options,
                                                            Addresses addresses);

  // Through makes a connection that gets each call's channel from `dialer`. `server` is only a name
  // for messages.
  static std::shared_ptr<Connection> Through(ChannelDialer dialer, const std::string& server);

  const std::string& server() const { return options_.server; }

  // Channel returns the channel for the next call. It can fail only if the connection has a dialer.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Channel();

  // Reconnect resolves the server's host name again, and later calls go to any one of the addresses
  // found. Without Reconnect, gRPC keeps the old addresses even when the name no longer resolves.
  // Reconnect acts at most once a second.
  void Reconnect();

 private:
  Connection(ClientOptions options, Addresses addresses, ChannelDialer dialer = {})
      : options_(std::move(options)), addresses_(addresses), dialer_(std::move(dialer)) {}

  void LookUpAgainIfDown() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MayLookUpAgain() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const ClientOptions options_;
  const Addresses addresses_;
  const ChannelDialer dialer_;
  Mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
  // While channel_ is down, this second channel tries to connect, and replaces it on success.
  std::shared_ptr<grpc::Channel> spare_ ABSL_GUARDED_BY(mutex_);
  absl::Time last_lookup_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace spherepow
