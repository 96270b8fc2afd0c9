// The prover's memory on disk: its recent rounds, their finished ranges and their proofs.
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

// What was last asked of a round. The numbers are stored.
enum class Intent { kStop = 0, kLoad = 1, kSearch = 2 };

// When a round stops by itself. Both values are stored in nanoseconds.
struct TimeLimit {
  absl::Duration duration;  // What its start asked for.
  absl::Time end;           // The time of day at which that is over.

  friend bool operator==(const TimeLimit&, const TimeLimit&) = default;
};

struct RoundRecord {
  std::string id;
  int64_t number = 0;   // What its proofs and ranges are filed under.
  int64_t started = 0;  // Highest for the round that was started last.
  Round round;
  std::string arithmetic;
  NonceSplit split;
  Intent intent = Intent::kStop;        // Only that of the round started last means anything.
  std::optional<TimeLimit> time_limit;  // A round past its end keeps its intent, but does not run.
  bool recheck = false;                 // Whether its last start asked for each proof twice.
  int64_t nonces_checked = 0;
  int64_t proofs = 0;
  FinishedRanges finished;
};

// Proofs, each with the number of the device that found it.
struct FoundProofs {
  std::vector<Proof> proofs = {};
  std::vector<uint32_t> devices = {};

  friend bool operator==(const FoundProofs&, const FoundProofs&) = default;
};

// Work that is committed as one.
struct Progress {
  NodeNonces node = {};
  IntervalSet finished = {};  // All that is finished under that split, old and new.
  int64_t new_nonces = 0;
  FoundProofs found = {};
};

// Thread-safe. A change is on the disk when its call returns OK, and has no effect otherwise.
// Errors name the file.
class Journal {
 public:
  // Makes the folder and the file if need be, and holds the file until it is destroyed. A file that
  // is newer, damaged or held already is refused and left as it is. With an empty `folder` the
  // journal is in memory.
  static absl::StatusOr<std::unique_ptr<Journal>> Open(const std::string& folder, int keep_rounds);

  // Makes this round the one started last, with a fresh id if it is new. Then only the
  // `keep_rounds` rounds that were started last remain.
  absl::StatusOr<RoundRecord> Start(const Round& round, const std::string& arithmetic,
                                    const NonceSplit& split, Intent intent,
                                    std::optional<TimeLimit> time_limit = {}, bool recheck = false);
  absl::Status Stop(const std::string& id);
  absl::Status Commit(const std::string& id, const Progress& progress);

  // These two never wait for the disk. An unknown id is NotFound, here and above.
  absl::StatusOr<RoundRecord> Find(const std::string& id) const;
  std::optional<RoundRecord> Latest() const;

  // Exactly `count` proofs from `position` on, in the order of their commits.
  absl::StatusOr<FoundProofs> ReadProofs(const std::string& id, int64_t position, int64_t count);

 private:
  explicit Journal(int keep_rounds);

  RecentRounds<RoundRecord> rounds_;
};

}  // namespace spherepow
