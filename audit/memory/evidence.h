// What an audit's proof of memory leaves behind: each prover's data sets and chain (docs/audit.md).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/api/memory_api.h"
#include "fleet/evidence.h"

namespace spherepow::audit {

// About how many bytes of a record one card's proofs in one link take.
inline constexpr int64_t kBytesOfStoredLink = 15 * memory::kExpectedProofs;

// One device's part in a chain. Its texts are short and plain ASCII.
struct DataSet {
  // These are the prover's word. A device has either items and a quota, or an obstacle.
  int64_t items = 0;
  int64_t quota = 0;
  Obstacle obstacle = Obstacle::kNone;
  std::string problem = {};
  double busy_seconds = 0;

  int64_t late_proofs = 0;  // Its proofs that came after the grace, and so do not count.
  // The link and the nonce of the first false proof in its sample, or −1.
  int64_t false_link = -1;
  int64_t false_nonce = -1;
};

// One prover's part in the window. Its devices are the host's cards from `first_card` on.
struct Chain {
  int64_t host = 0;
  int64_t first_card = 0;
  // The seeds are secrets in hexadecimal. The plan has their SHA-256.
  std::string data_seed = {};
  std::string chain_seed = {};
  bool ready = false;                   // Whether the prover said what its devices hold.
  double ready_seconds = 0;             // How long that took, or was waited for.
  std::vector<DataSet> data_sets = {};  // One for each of its devices.

  std::vector<memory::Link> links = {};  // The links that came in time.
  double seconds = 0;                    // When the last of them came, from the window's opening.
  double doubt_seconds = 0;              // How much of the window is in doubt (fleet/attendance.h).
  bool down = false;                     // Whether the prover could not be reached, or fell silent.
  std::string problem = {};              // Why it may not have delivered everything.
  fleet::Outcome verdict = fleet::Outcome::kNone;  // kNone without links.
};

// The time in which all provers walk their chains.
struct MemoryWindow {
  double seconds = 0;         // The window's length, or 0 if the audit was to prove no memory.
  double paused_seconds = 0;  // How long we were not listening.
  // Whether the user ended the proof of memory, or kept it from starting.
  bool interrupted = false;
  std::vector<Chain> chains = {};  // In the fleet's order, for the provers that were asked.
};

// Returns the length of the memory's window, which is usually a quarter of the forward pass's. The
// window costs each host one round trip, so it is longer if the farthest host needs that.
double MemorySeconds(const fleet::Terms& terms, absl::Duration round_trip);

// The terms of a memory window of so many seconds. Records depend on these rules, which must not
// change.
struct MemoryTerms {
  MemoryTerms(const fleet::Terms& terms, double window_seconds);

  double seconds;
  double grace_seconds;
  int64_t links;        // How many links a prover may walk in that time.
  int64_t sample_size;  // How many proofs of each card are checked.
};

// The chain's plan, which has only the devices with a data set.
memory::Plan PlanOf(const MemoryTerms& terms, const Chain& chain);

}  // namespace spherepow::audit
