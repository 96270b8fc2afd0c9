// How ssh:// hosts are reached (docs/ssh.md).
#pragma once

#include <string>

#include "absl/time/time.h"

namespace spherepow::fleet::ssh {

struct Options {
  // `command` is run by the local shell, with arguments as for OpenSSH's client appended.
  std::string command = "ssh";
  // `folder` is where a host keeps the prover. If it is empty, the host's cache folder is used.
  std::string folder = {};
  // `timeout` applies separately to the login, to each MiB of the upload, and to the prover's
  // start.
  absl::Duration timeout = absl::Minutes(1);
};

}  // namespace spherepow::fleet::ssh
