// The evidence of an audit's proof of memory (docs/audit.md). Each device fills its memory with a
// data set. The devices' prover then sends a chain of links, and each link holds proofs that the
// devices have read their data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/api/memory_api.h"
#include "fleet/evidence.h"

namespace spherepow::audit {

// One card's proofs in one link take about this many bytes of a record.
inline constexpr int64_t kBytesOfStoredLink = 15 * memory::kExpectedProofs;

// A DataSet describes one device's part in a chain. Its texts are short and plain ASCII.
struct DataSet {
  // The next five members come from the prover, and are not proven. If the device holds a data set,
  // `items` and `quota` are set. Otherwise `obstacle` says why the device holds no data set.
  int64_t items = 0;
  int64_t quota = 0;
  Obstacle obstacle = Obstacle::kNone;
  std::string problem = {};
  double busy_seconds = 0;  // How long the device walked, without its waits for other devices.

  int64_t late_proofs = 0;  // How many proofs came after the grace period. They do not count.
  // The next two members locate the first false proof in the device's sample. Both are −1 if there
  // is none.
  int64_t false_link = -1;
  int64_t false_nonce = -1;
};

// A Chain is one prover's part in the proof of memory. The prover's devices are consecutive
// elements of Host::cards, starting at index `first_card`.
struct Chain {
  int64_t host = 0;
  int64_t first_card = 0;
  // The two seeds are secrets, in hexadecimal. The chain's memory::Plan has their SHA-256 hashes.
  std::string data_seed = {};
  std::string chain_seed = {};
  bool ready = false;                   // Whether the prover said what its devices hold.
  double ready_seconds = 0;             // How long we waited for the prover to say so.
  std::vector<DataSet> data_sets = {};  // One for each of the prover's devices.

  std::vector<memory::Link> links = {};  // The links that came in time.
  // `seconds` is the time from the window's opening until the last of `links` came.
  double seconds = 0;
  // `doubt_seconds` is how long we may have missed the prover's work (fleet/attendance.h).
  double doubt_seconds = 0;
  bool down = false;         // Whether the prover could not be reached, or fell silent.
  std::string problem = {};  // Why the prover may not have delivered everything.
  fleet::Outcome verdict = fleet::Outcome::kNone;  // The verdict is kNone if no link came.
};

// The MemoryWindow is the time in which all provers produce their chains.
struct MemoryWindow {
  double seconds = 0;         // The window's length, or 0 if no proof of memory was wanted.
  double paused_seconds = 0;  // How long the auditor itself was paused.
  // `interrupted` is true if the user interrupted the audit before or during the proof of memory.
  bool interrupted = false;
  std::vector<Chain> chains = {};  // One for each prover that was asked, in the fleet's order.
};

// MemorySeconds returns the length of the memory window. It is usually a quarter as long as the
// window in which the rate is measured. `round_trip` is the network delay to the farthest host and
// back. Every host loses one round trip of its working time to the network. If the delay is long,
// the window is made longer, so that the loss is a smaller share of the window.
double MemorySeconds(const fleet::Terms& terms, absl::Duration round_trip);

// MemoryTerms are the limits that follow from the length of a memory window. The formulas for these
// limits must not change, because stored records depend on them.
struct MemoryTerms {
  MemoryTerms(const fleet::Terms& terms, double window_seconds);

  double seconds;
  double grace_seconds;
  int64_t links;        // The most links that a prover may send in the window.
  int64_t sample_size;  // How many proofs of each card are checked.
};

// PlanOf returns the chain's plan. The plan includes only the devices that hold a data set.
memory::Plan PlanOf(const MemoryTerms& terms, const Chain& chain);

}  // namespace spherepow::audit
