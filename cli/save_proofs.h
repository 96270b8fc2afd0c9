// These functions save a search's proofs. They take care to lose no proof, and to write no file
// that is too large for `verify` to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files/proofs_file.h"

namespace spherepow::cli {

// CheckOutPath runs CheckWritable on the path of --out. It also refuses a path that is one of the
// command's own `inputs`.
absl::Status CheckOutPath(const std::string& path, const std::vector<std::string>& inputs);

// SaveProofs writes the proofs to `path`, and returns the files that it wrote. A file holds at most
// `most_in_a_file` proofs, and the rest go to further files: a.json is followed by a.part2.json,
// and so on.
//
// If a file cannot be written, SaveProofs tries the temporary folder, then the current folder, and
// then standard output. Even if one of those works, SaveProofs returns Unavailable, with a message
// that says where the proofs are.
absl::StatusOr<std::vector<std::string>> SaveProofs(const std::string& path, ProofsFile file,
                                                    int64_t most_in_a_file = kMaxProofs);

// ListFiles joins the paths for a message, as in: "a.json", "a.part2.json".
std::string ListFiles(const std::vector<std::string>& paths);

}  // namespace spherepow::cli
