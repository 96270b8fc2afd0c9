// Who takes part in an epoch, and the file that lists them (docs/epoch.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace spherepow::epoch {

// A list in a file is too short for a sum of such weights, or its double, to overflow.
inline constexpr int64_t kMaxVerifierWeight = 1'000'000'000'000;

struct Participant {
  std::string public_key;
  std::vector<std::string> provers;   // HOST:PORT. The i-th of n gets node_id i and node_count n.
  std::optional<int64_t> count = {};  // Nonces for each prover, in place of the plan's count.
};

struct Voter {
  std::string address;  // A verifier's HOST:PORT.
  int64_t weight = 1;
  // At once. The default keeps one replica busy, and is far fewer than its queue holds.
  int64_t calls = 4;
};

struct Fleet {
  std::vector<Participant> participants;
  std::vector<Voter> verifiers;
};

// These return a fleet in which no list is empty and no key or address is there twice, or
// InvalidArgument naming the field or the line.
absl::StatusOr<Fleet> ReadFleetFile(const std::string& path);
absl::StatusOr<Fleet> ParseFleetFile(std::string bytes);

}  // namespace spherepow::epoch
