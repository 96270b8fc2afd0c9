// A prover has an id, by which clients tell it from other provers (docs/operations.md).
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace spherepow {

// HostName returns this machine's host name, as valid UTF-8.
std::string HostName();

// MachineMark returns a text that identifies this machine. The text contains the host name, the
// system's machine id and the addresses of the network cards. So the text stays the same after a
// reboot, but differs on another machine with a clone of the disk. The system's files are read from
// under the folder `root`, so that a test can supply its own.
std::string MachineMark(const std::string& root = "");

// ProverId returns the id of the prover whose data is in `folder`. The id stays the same across
// restarts. It changes if the folder is moved or copied, or if `machine` changes. If `folder` is an
// empty string or the id cannot be saved, each call returns a new random id.
//
// The caller must already have opened the folder's Journal, whose lock keeps other provers out of
// the folder.
absl::StatusOr<std::string> ProverId(const std::string& folder,
                                     const std::string& machine = MachineMark());

}  // namespace spherepow
