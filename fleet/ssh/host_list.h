// A plain list of hosts, as --hosts reads it (docs/ssh.md).
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace spherepow::fleet::ssh {

struct HostList {
  std::vector<std::string> addresses;  // The list is never empty. Each is ssh://... or HOST:PORT.
  std::vector<std::string> warnings;   // The warnings are safe to print.
};

// These two functions read a list of hosts. A bad list gives InvalidArgument, which names the line.
absl::StatusOr<HostList> ReadHostList(const std::string& path);
absl::StatusOr<HostList> ParseHostList(std::string bytes);

}  // namespace spherepow::fleet::ssh
