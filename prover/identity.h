// Who a prover is (docs/operations.md).
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace spherepow {

// HostName gives the name that this machine gives itself, as valid UTF-8.
std::string HostName();

// What tells this machine from a clone of its disk, and lasts through a reboot: its host name, its
// machine id and the addresses of its network cards. A test can give another `root` folder.
std::string MachineMark(const std::string& root = "");

// The id stays the same for as long as `folder` lasts in its place on `machine`. A copy of the
// folder has another, and so has a clone of the whole disk. The caller must hold the folder's
// journal. With an empty `folder`, or a full disk, the id is a fresh one.
absl::StatusOr<std::string> ProverId(const std::string& folder,
                                     const std::string& machine = MachineMark());

}  // namespace spherepow
