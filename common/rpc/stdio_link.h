// A StdioLink serves gRPC to one client over this process's standard input and output, so that the
// client can reach the service through `ssh`.
//
// The process first writes a few lines of text, each of which begins with kLinkMark. There is one
// line "warning TEXT" for each warning during start-up, and then the line "ready". After that line,
// both directions carry only gRPC.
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
  // Open takes over standard input and output. If other code then prints to standard output, the
  // text goes to standard error instead. From now on the process exits with 0 as soon as the link
  // ends, even if a device has hung.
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
