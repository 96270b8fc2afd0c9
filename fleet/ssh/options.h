// How ssh:// hosts are reached (docs/ssh.md).
#pragma once

#include <string>

#include "absl/time/time.h"

namespace spherepow::fleet::ssh {

struct Options {
  // The local shell runs `command`. We append arguments to it, in the form that OpenSSH's `ssh`
  // takes.
  std::string command = "ssh";
  // `folder` is where a host keeps the prover. An empty string means the host's cache folder.
  std::string folder = {};
  // `timeout` applies separately to the login, to each MiB of the upload, and to the prover's
  // start.
  absl::Duration timeout = absl::Minutes(1);
};

}  // namespace spherepow::fleet::ssh
