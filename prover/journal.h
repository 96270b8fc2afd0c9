// The journal is the file in which a prover saves its recent rounds, so that it can resume after a
// crash. A round is one search through numbered inputs (nonces) for the few that pass (proofs). For
// each round, the journal has the proofs and the ranges of nonces that are finished.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/protocol/round.h"
#include "common/store/recent_rounds.h"
#include "prover/nonces.h"

namespace spherepow {

inline constexpr char kJournalFile[] = "journal.sqlite3";

// An Intent is what a client last asked the prover to do with a round. The journal stores these
// numbers, so they must not change.
enum class Intent { kStop = 0, kLoad = 1, kSearch = 2 };

// A TimeLimit says when a round stops by itself. Both values are stored in nanoseconds.
struct TimeLimit {
  absl::Duration duration;  // The start request asked for this duration.
  absl::Time end;           // The duration is over at this time.

  friend bool operator==(const TimeLimit&, const TimeLimit&) = default;
};

struct RoundRecord {
  std::string id;
  int64_t number = 0;   // The round's proofs and ranges are stored under this number.
  int64_t started = 0;  // Orders the rounds: the one that was started last has the highest value.
  Round round;
  std::string arithmetic;
  NonceSplit split;
  Intent intent = Intent::kStop;  // `intent` matters only for the round that was started last.
  // A round does not run after its time limit, whatever its `intent` says.
  std::optional<TimeLimit> time_limit;
  bool recheck = false;  // If true, each proof is computed twice.
  int64_t nonces_checked = 0;
  int64_t proofs = 0;
  FinishedRanges finished;
};

// FoundProofs lists proofs, and the index of the device that found each one.
struct FoundProofs {
  std::vector<Proof> proofs = {};
  std::vector<uint32_t> devices = {};

  friend bool operator==(const FoundProofs&, const FoundProofs&) = default;
};

// A Progress is the work that one call of Journal::Commit saves.
struct Progress {
  NodeNonces node = {};
  // `finished` covers all the finished nonces of `node`, including those of earlier commits.
  IntervalSet finished = {};
  int64_t new_nonces = 0;
  FoundProofs found = {};
};

// A Journal is thread-safe. If a call returns OK, its change is on the disk. Otherwise nothing has
// changed. Error messages name the file. A method that takes a round's id returns NotFound if the
// id is unknown.
class Journal {
 public:
  // Open opens the journal in `folder`, and creates the folder and the file if necessary. The file
  // stays locked until the Journal is destroyed. Open refuses a file that is damaged, locked or
  // from a newer version. A refused file is left unchanged. If `folder` is an empty string, the
  // journal is in memory.
  static absl::StatusOr<std::unique_ptr<Journal>> Open(const std::string& folder, int keep_rounds);

  // Start records that the round has been started. If the round is new, Start gives it an id. Start
  // then deletes all but the `keep_rounds` rounds that were started most recently.
  absl::StatusOr<RoundRecord> Start(const Round& round, const std::string& arithmetic,
                                    const NonceSplit& split, Intent intent,
                                    std::optional<TimeLimit> time_limit = {}, bool recheck = false);
  absl::Status Stop(const std::string& id);
  absl::Status Commit(const std::string& id, const Progress& progress);

  // Find and Latest never wait for the disk. Latest returns the round that was started last.
  absl::StatusOr<RoundRecord> Find(const std::string& id) const;
  std::optional<RoundRecord> Latest() const;

  // ReadProofs returns exactly `count` proofs, beginning at `position`. The proofs are in the order
  // in which they were committed.
  absl::StatusOr<FoundProofs> ReadProofs(const std::string& id, int64_t position, int64_t count);

 private:
  explicit Journal(int keep_rounds);

  RecentRounds<RoundRecord> rounds_;
};

}  // namespace spherepow
