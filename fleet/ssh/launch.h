// The start of a prover on an ssh:// host.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fleet/ssh/setup.h"
#include "fleet/ssh/shell.h"

namespace spherepow::fleet::ssh {

struct Launched {
  // The prover runs in this shell. After the launch, the shell's socket carries only gRPC.
  std::unique_ptr<Shell> shell;
  std::vector<std::string> warnings;  // The prover's warnings at startup. Safe to print.
};

// A Caller is the identity of one Dialer. Launch marks each prover with it, so that a later Launch
// can find that prover.
struct Caller {
  std::string id;             // A random text of hexadecimal digits.
  bool has_launched = false;  // Whether an earlier Launch succeeded.
};

// Launch logs in to a host, uploads the prover program if the host lacks it, and starts the prover.
// Launch calls `show` with each step, such as "logging in". `cancel` is passed to Shell::Start.
//
// If the caller has left an earlier prover running on the host, Launch kills that prover.
//
// An error names its cause, and is safe to print. Unavailable means that the host cannot be reached
// or misbehaves. FailedPrecondition means that we cannot log in or run there, though the host
// itself may be healthy.
absl::StatusOr<Launched> Launch(Setup& setup, const Address& address, const Caller& caller,
                                int cancel, const std::function<void(std::string)>& show);

// LastWords returns the last lines of the shell's standard error. If there are no such lines,
// LastWords returns the shell's exit status. The text is safe to print.
std::string LastWords(const Shell& shell);

}  // namespace spherepow::fleet::ssh
