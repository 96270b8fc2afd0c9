// Proofs files (docs/files.md). A proofs file has the JSON form of the chain API's Batch, with a
// few more keys that spherepow adds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/files/json.h"
#include "common/files/json_writer.h"
#include "common/files/round_file.h"
#include "common/protocol/round.h"

namespace spherepow {

// The key under which a proofs file or an openings file states its format.
inline constexpr char kFormatKey[] = "spherepow_format";
// CheckFormat returns InvalidArgument if the document states a format other than `known`.
absl::Status CheckFormat(const Json& json, int64_t known);

inline constexpr int64_t kProofsFormat = 1;
inline constexpr int64_t kMaxProofsFileBytes = 256'000'000;

struct ProofsFile {
  std::string public_key;
  std::string block_hash;
  int64_t block_height = 0;
  int64_t node_id = 0;
  // The proofs are in the file's order, with any repeats. There may be none.
  std::vector<Proof> proofs = {};
  // A Batch from the chain API lacks the next three fields.
  std::optional<Shape> shape = {};
  std::optional<Profile> profile = {};
  std::string arithmetic = {};

  // ForRound makes a file for `round` that has no proofs yet.
  static ProofsFile ForRound(const Round& round, std::string arithmetic);

  friend bool operator==(const ProofsFile&, const ProofsFile&) = default;
};

// These three functions return proofs that pass ValidateProofs. An error is InvalidArgument, and
// names the field or the line.
absl::StatusOr<ProofsFile> ReadProofsFile(const std::string& path);
absl::StatusOr<ProofsFile> ParseProofsFile(std::string bytes);
absl::StatusOr<ProofsFile> ProofsFromJson(const Json& json);

JsonObject ProofsToJson(const ProofsFile& file);

// WriteProofsFile writes the file with WriteFileAtomically.
absl::Status WriteProofsFile(const std::string& path, const ProofsFile& file);

// CheckSameRound compares the fields that both files state. If any differ, it returns
// InvalidArgument and names the first field that differs.
absl::Status CheckSameRound(const RoundFile& round, const ProofsFile& proofs);

}  // namespace spherepow
