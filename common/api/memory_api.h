// The requests and replies of a prover's proof of memory. prover.proto gives the meaning of each
// field, and docs/memory.md specifies the proof. The proof takes two calls, and each returns a
// stream of replies. HoldMemory makes the devices fill their memory with data sets, and keep them.
// WalkMemory then makes the devices read those data sets and send proofs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "common/memory/plan.h"

namespace spherepow {

// An Obstacle says why a device holds no data set. The values are numbered as in prover.proto.
enum class Obstacle { kNone, kNotAsked, kOccupied, kNoRoom, kFault, kOther };

inline constexpr int kMostLinksInAReply = 64;

struct HoldRequest {
  Digest data_seed = {};
  int64_t cpu_bytes = 0;
  absl::Duration duration = {};
  std::string prover_id = {};
};

struct HeldMemory {
  int64_t items = 0;
  double bandwidth = 0;
  Obstacle obstacle = Obstacle::kNone;
  std::string problem = {};
};

// The HoldMemory call sends one HoldReply, which says what each device holds. When the stream ends,
// the client sees one more HoldReply, with an empty hold_id.
struct HoldReply {
  std::string hold_id = {};
  std::vector<HeldMemory> devices = {};
};

struct WalkRequest {
  std::string hold_id;
  Digest chain_seed = {};
  int64_t links = 0;
  std::vector<int64_t> quotas = {};
  absl::Duration duration = {};
};

struct WalkingCard {
  double busy_seconds = 0;
  std::string fault = {};
};

// A reply that has no cards marks the end of the WalkMemory call's stream.
struct WalkReply {
  std::vector<memory::Link> links = {};
  std::vector<WalkingCard> cards = {};
  std::optional<absl::Time> arrival = {};  // When the reply reached a client, on its real clock.
};

}  // namespace spherepow
