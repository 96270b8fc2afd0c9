// The options for ssh:// hosts, and a function that waits for their provers to start.
#pragma once

#include "common/options/command_line.h"
#include "fleet/fleet.h"

namespace spherepow::cli {

void AddSshOptions(Options options, fleet::ssh::Options* ssh);

// AwaitSshHosts waits until every ssh:// host has a prover or has failed, and then warns of each
// failure. It logs in again to any host whose SSH connection is down, and shows progress meanwhile.
// An interruption ends the wait early.
void AwaitSshHosts(const fleet::Fleet& fleet);

}  // namespace spherepow::cli
