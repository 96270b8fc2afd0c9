// Where a server listens, where a client connects, and with which certificates.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace spherepow {

// The options are paths of PEM files, which are read again when they change.
struct TlsOptions {
  std::string cert = {};  // Our own certificate chain.
  std::string key = {};   // That certificate's private key.
  std::string ca = {};    // The authorities that the other side's certificate must come from.

  bool enabled() const { return !cert.empty() || !key.empty() || !ca.empty(); }
};

inline constexpr int kMaxMessageBytes = 64 << 20;

struct ServerOptions {
  std::string listen = "127.0.0.1:0";  // gRPC's address. Port 0 takes any free one.
  std::string metrics = {};            // The address for probes and metrics, if any.
  TlsOptions tls = {};
  // If this list is not empty, a client's certificate must have one of these names, either as a
  // Subject Alternative Name or as its Common Name.
  std::vector<std::string> allowed_clients = {};
  // If true, the server may listen on an address other than loopback without TLS.
  bool insecure = false;
  int max_message_bytes = kMaxMessageBytes;
  int max_calls = 256;  // While this many calls are in progress, new ones get ResourceExhausted.
  // If this is above 0, a client must reconnect after so many seconds. The client can then find
  // replicas that have been added under the server's host name. No call is cut short.
  int max_connection_seconds = 0;
  std::string service_name = {};  // A gRPC health check may ask for this name, or for "".
};

struct ClientOptions {
  std::string server = {};  // The server, as HOST:PORT.
  TlsOptions tls = {};
  std::string server_name = {};  // The name in the server's certificate, if that is not HOST.
  // A reply may be twice as large as a request, because a verdict can list every proof twice.
  int max_reply_bytes = 2 * kMaxMessageBytes;
};

struct HostPort {
  std::string host;  // An IPv6 address has no brackets here.
  int port = 0;

  std::string ToString() const;
  // A host is loopback only if it is `localhost` or a loopback address. Other names could resolve
  // to anything.
  bool is_loopback() const;
};

// ParseHostPort reads HOST:PORT or [IPV6]:PORT. An error is InvalidArgument, and names `option`.
absl::StatusOr<HostPort> ParseHostPort(std::string_view option, std::string_view text);

// ValidateServerOptions checks the addresses and the TLS files. It also checks that the server is
// not open to strangers by accident.
absl::Status ValidateServerOptions(const ServerOptions& options);

}  // namespace spherepow
