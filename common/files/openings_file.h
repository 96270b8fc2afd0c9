// The files for openings and for proofs of fraud (docs/files.md). A proof of fraud is one opening
// together with its round.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files/json_writer.h"
#include "common/files/round_file.h"
#include "common/protocol/proof_tree.h"

namespace spherepow {

inline constexpr int64_t kOpeningsFormat = 1;
inline constexpr int64_t kMaxOpeningsFileBytes = 128'000'000;
inline constexpr int64_t kMaxFraudProofBytes = 1'000'000;

struct OpeningsFile {
  TreeHead head;  // The head as the participant states it. Trust only the head on the chain.
  std::vector<Opening> openings;

  friend bool operator==(const OpeningsFile&, const OpeningsFile&) = default;
};

struct FraudProofFile {
  RoundFile round;
  TreeHead head;
  Opening opening;

  friend bool operator==(const FraudProofFile&, const FraudProofFile&) = default;
};

// ParseDigest reads 64 hexadecimal digits of either case. An error is InvalidArgument, and names
// `field`.
absl::StatusOr<Digest> ParseDigest(std::string_view field, std::string_view text);

// HeadFromJson reads the members `root` and `count`.
absl::StatusOr<TreeHead> HeadFromJson(const Json& json);

// These three functions check only a file's form, and not whether a path leads to the root. An
// error is InvalidArgument, and names the field or the line.
absl::StatusOr<OpeningsFile> ParseOpeningsFile(std::string bytes);
absl::StatusOr<FraudProofFile> ReadFraudProofFile(const std::string& path);
absl::StatusOr<FraudProofFile> ParseFraudProofFile(std::string bytes);

JsonObject HeadToJson(const TreeHead& head);
JsonObject OpeningsToJson(const OpeningsFile& file);
JsonObject FraudProofToJson(const FraudProofFile& file);

}  // namespace spherepow
