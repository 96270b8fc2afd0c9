// gRPC's channel to one of the services.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/http/endpoint.h"

namespace grpc {
class Channel;
}

namespace spherepow {

// Each side pings a peer that has been silent for kPingIntervalMs, and drops the connection if no
// answer comes within kPingTimeoutMs. So a machine that vanishes is noticed within 25 s.
inline constexpr int kPingIntervalMs = 10'000;
inline constexpr int kPingTimeoutMs = 15'000;
// This is the name of the channel argument that sets how long gRPC waits for the answer to a ping.
// (gRPC's keepalive timeout has no effect on that wait.) The name is spelt out here because no
// public header of gRPC declares it.
inline constexpr char kPingTimeoutArgument[] = "grpc.http2.ping_timeout_ms";

// A host name can resolve to several addresses. This enum says which of them get the calls.
enum class Addresses {
  kAll,     // All addresses get calls in turn, which suits replicas without state.
  kFirst,   // The first address that answers gets all calls, while its connection lasts.
  kAnyOne,  // This is like kFirst, but the addresses are tried in a random order.
};

// MakeChannel makes a channel that connects on first use, and reconnects within a second or so
// after a server comes back. The channel buffers at most about (2 × max_reply_bytes) + 4 MiB, and
// refuses compressed replies. A bad address or TLS file is InvalidArgument.
absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(const ClientOptions& options,
                                                           Addresses addresses = Addresses::kAll);

// MakeChannelOverSocket makes a channel over a connected socket, and takes ownership of that
// socket. The channel has the same limits as MakeChannel's. It never reconnects, and it has no
// connectivity state to query.
std::shared_ptr<grpc::Channel> MakeChannelOverSocket(int socket, int max_reply_bytes);

// A ChannelDialer returns the channel for a server that has no address, such as one reached through
// SSH. If there is no channel at the moment, the error says why. A dialer never waits, and any
// thread may call it.
using ChannelDialer = std::function<absl::StatusOr<std::shared_ptr<grpc::Channel>>()>;

}  // namespace spherepow
