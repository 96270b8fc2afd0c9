// The gateway's store on disk. It holds the recent rounds. It also holds the proofs and verdicts
// that are still to be sent to the chain API.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/base/wakeup.h"
#include "common/files/round_file.h"
#include "common/store/recent_rounds.h"

namespace spherepow::gateway {

extern const StoredFormat kStoreFormat;

// A ChainPhase is the phase that the chain API asks for, and a Kind says whether a stored message
// is a Batch or a verdict. The file stores both enums as numbers, so the numbers must not change.
enum class ChainPhase { kStopped = 0, kIdle = 1, kGenerating = 2, kValidating = 3 };
enum class Kind { kBatch = 0, kVerdict = 1 };

inline bool NeedsProver(ChainPhase phase) {
  return phase == ChainPhase::kIdle || phase == ChainPhase::kGenerating;
}

struct StoredRound {
  int64_t number = 0;  // The round's proofs and messages are filed under this number.
  // `started` orders the rounds: the round that began to run last has the highest value. A change
  // of phase does not change the value.
  int64_t started = 0;
  RoundFile init;
  // The phase matters only for the round that was started last.
  ChainPhase phase = ChainPhase::kStopped;
  // True while the prover may be running the round, or may hold proofs that the store lacks.
  bool collecting = false;
  std::string prover_round;  // The id that the prover gave the round, or empty if not known.
  int64_t cursor = 0;
  int64_t order_time = 0;  // When the round's Init or phase was last set, in Unix seconds.
};

// An Order is what the chain API last asked for.
struct Order {
  std::optional<StoredRound> round;  // There is no round after a stop.
  uint64_t serial = 0;  // The serial grows whenever the round, its Init or its phase changes.
};

// A Message describes a stored Batch or verdict, without its body. A message that was stored later
// has a higher id.
struct Message {
  int64_t id = 0;
  int64_t round = 0;
  std::string public_key;
  int64_t entries = 0;
};

// A QueueSize counts the batches of one round that await a verdict.
struct QueueSize {
  int64_t batches = 0;
  int64_t entries = 0;
};

struct StoreStats {
  int64_t unsent_proofs = 0;
  int64_t batches = 0;  // How many batches of the running round await a verdict.
  int64_t verdicts = 0;
  // The next three counts cover the time since the process started.
  int64_t errors = 0;
  int64_t dropped = 0;    // Proofs and verdicts that were deleted before they were sent.
  int64_t abandoned = 0;  // Batches that had no verdict when their round ended.
};

// A Store is thread-safe. If a call returns OK, its change is on the disk. If the call fails,
// nothing has changed. Errors name the file. A call about a round or a message that has been
// deleted returns NotFound.
class Store {
 public:
  // Open opens the store in `folder`. Open refuses a file that has a newer format, is damaged or is
  // held by another process. A refused file is left unchanged.
  static absl::StatusOr<std::unique_ptr<Store>> Open(const std::string& folder, int keep_rounds);

  // This Wakeup is notified after every change.
  Wakeup& changes() { return changes_; }

  // These four functions never wait for the disk.
  Order order() const;
  bool IsRunning(int64_t round, ChainPhase phase) const;
  // The rounds come in the order of `started`.
  std::vector<StoredRound> rounds() const { return rounds_.all(); }
  absl::StatusOr<StoredRound> Find(int64_t round) const;

  // Begin makes `init` the running round. If the store knows that round already, the round keeps
  // its proofs and messages. The round also keeps its node_id and node_count if `init` has none.
  // Finally, Begin deletes all but the `keep_rounds` rounds that were started most recently.
  absl::Status Begin(const RoundFile& init, ChainPhase phase);
  // Stop ends the running round. If `serial` is given and differs from the current Order's serial,
  // Stop does nothing. If the stop cannot be written to the file, the round still stops in this
  // process. That way the devices are freed even when the disk is full.
  absl::Status Stop(std::optional<uint64_t> serial = {});
  // WriteFailedStop tries again to write a stop that could not be written.
  void WriteFailedStop() { rounds_.WriteFailedStop(); }

  // The next five functions keep track of proofs on their way from the prover to the chain API.
  // Attach saves `prover_round`, the id by which the prover knows the round. AddProofs stores each
  // nonce only once, however often that nonce is added.
  absl::Status Attach(int64_t round, const std::string& prover_round);  // The cursor becomes 0.
  absl::Status AddProofs(int64_t round, std::span<const Proof> proofs, int64_t cursor);
  // EndCollection sets the round's `collecting` to false, unless the round is running in a phase
  // that needs the prover.
  absl::Status EndCollection(int64_t round);
  absl::StatusOr<std::vector<Proof>> UnsentProofs(int64_t round, int64_t limit);
  absl::Status MarkSent(int64_t round, std::span<const Proof> proofs);

  // AddBatch stores a Batch that is to be verified. The Batch is later replaced by its verdict,
  // under a new id. The verdict is deleted once the chain API has acknowledged it.
  absl::Status AddBatch(int64_t round, const std::string& public_key, int64_t entries,
                        const std::string& body);
  // Messages returns the round's messages whose id is above `after`, oldest first.
  absl::StatusOr<std::vector<Message>> Messages(int64_t round, Kind kind, int64_t after = 0);
  // Queue counts the round's batches that await a verdict. The first call for a round reads all
  // those batches, and later calls use a cached count.
  absl::StatusOr<QueueSize> Queue(int64_t round);
  absl::StatusOr<std::string> Body(const Message& message);
  absl::Status ReplaceWithVerdict(const Message& batch, const std::string& body);
  absl::Status Delete(const Message& message);

  StoreStats stats();

 private:
  explicit Store(int keep_rounds);

  // Write calls rounds_.Write, and Update calls rounds_.Update. Both then notify changes_.
  absl::Status Write(const DatabaseStep& write);
  absl::Status Update(int64_t round, const RecentRounds<StoredRound>::Change& change);

  // Count runs a query for one number. On failure it returns 0, and the count of errors grows.
  int64_t Count(const char* sql, std::initializer_list<Database::Value> values);
  void NoteAbandonedBatches(const StoredRound& round);

  Mutex order_mutex_;  // Begin and Stop hold this while they read and change the Order.
  RecentRounds<StoredRound> rounds_;
  Mutex queue_mutex_;  // This is held while a batch is added or replaced.
  int64_t queue_round_ ABSL_GUARDED_BY(queue_mutex_) = 0;  // The round that queue_ counts.
  QueueSize queue_ ABSL_GUARDED_BY(queue_mutex_);
  Wakeup changes_;
  std::atomic<int64_t> abandoned_ = 0;
};

}  // namespace spherepow::gateway
