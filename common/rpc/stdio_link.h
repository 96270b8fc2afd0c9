// A StdioLink serves gRPC to one client over this process's standard input and output, so that the
// client can reach the service through `ssh`.
//
// The process first writes lines that begin with kLinkMark: "warning TEXT" for each warning from
// its start-up, and then "ready". Every later byte, in both directions, is gRPC's.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace grpc {
class Service;
}

namespace spherepow {

inline constexpr std::string_view kLinkMark = "spherepow-link: ";

// A process has at most one link, and uses it from its main thread.
class StdioLink {
 public:
  // Open takes over standard input and output. Whatever other code prints to standard output then
  // goes to standard error. From now on the process exits with 0 as soon as the link ends, even if
  // a device has hung.
  static absl::StatusOr<StdioLink> Open();

  // Serve runs the service until the process exits. It returns only if gRPC cannot start. If
  // `fatal_error` returns an error, the process exits.
  absl::Status Serve(grpc::Service& service,
                     const std::function<absl::Status()>& fatal_error) const;

 private:
  StdioLink() = default;

  // gRPC needs a socket, but sshd gives pipes. So two threads copy bytes between the pipes and a
  // socket pair. This is gRPC's end of that pair.
  int grpc_end_ = -1;
  void (*usual_warning_sink_)(const std::string&) = nullptr;
};

}  // namespace spherepow
