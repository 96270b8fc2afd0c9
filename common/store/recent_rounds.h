// A service keeps its most recent rounds both in an SQLite file and in memory. A round may have
// further rows in the file, such as results that the service has yet to deliver.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/files/text_file.h"
#include "common/store/stored_file.h"

namespace spherepow {

struct Removal {
  bool whole = false;  // Whether the round itself was removed, and not only some of its rows.
  int64_t owed = 0;    // How many of the removed rows had not been delivered yet.
};

// RoundTables says how one kind of file stores its rounds. `write` and `remove` are called within a
// transaction.
template <typename Record>
struct RoundTables {
  StoredFormat format;
  // This function checks every row of the file, and returns the rounds in the order in which they
  // were started.
  std::function<absl::StatusOr<std::vector<Record>>(Database&)> read_and_check;
  std::function<absl::Status(Database&, const Record&)> write;
  // This function removes some of a round's rows: about as many as its last argument says. When the
  // last row goes, the function removes the round too. What remains must pass read_and_check.
  std::function<absl::StatusOr<Removal>(Database&, Record&, int64_t)> remove;
};

// RecentRounds keeps one Record for each round. A Record must have the members `number` and
// `started`. `number` identifies the round in the file's other rows. `started` is a counter that is
// highest for the round that was started last.
//
// The class is thread-safe. If a function returns OK, its change is on the disk. If it fails,
// nothing has changed, except as noted for Start and Stop. Errors name the file.
template <typename Record>
class RecentRounds {
 public:
  using Match = std::function<bool(const Record&)>;
  using Change = std::function<absl::Status(Database&, Record&)>;

  struct Latest {
    std::optional<Record> record;
    uint64_t serial;  // This counter grows with every Start and Stop.
  };

  RecentRounds(RoundTables<Record> tables, int keep_rounds)
      : tables_(std::move(tables)), keep_rounds_(keep_rounds) {}

  // Call Open before any other function. It opens the file with OpenStoredFile.
  absl::Status Open(const std::string& folder) {
    SP_RETURN_IF_ERROR(CheckAtLeast("keep-rounds", keep_rounds_, 2));
    const MutexLock disk(disk_mutex_);
    absl::StatusOr<std::vector<Record>> found = std::vector<Record>();
    const auto read = [&](Database& database) {
      return (found = tables_.read_and_check(database)).status();
    };
    SP_ASSIGN_OR_RETURN(file_, OpenStoredFile(folder, tables_.format, read));
    Publish(*std::move(found), /*new_serial=*/true);
    return absl::OkStatus();
  }

  // The functions from here to Find never wait for the disk.
  int keep_rounds() const { return keep_rounds_; }
  int64_t errors() const { return errors_; }  // How many errors this process has met.
  // How many undelivered rows were lost when old rounds were removed.
  int64_t dropped() const { return dropped_; }
  std::vector<Record> all() const {
    const MutexLock lock(mutex_);
    return records_;
  }
  Latest latest() const {
    const MutexLock lock(mutex_);
    return {records_.empty() ? std::nullopt : std::optional(records_.back()), serial_};
  }
  std::optional<Record> Find(const Match& match) const {
    const MutexLock lock(mutex_);
    const auto found = std::ranges::find_if(records_, match);
    return found == records_.end() ? std::nullopt : std::optional(*found);
  }

  // Start looks for a round for which `match` is true, and adds a new round if there is none. The
  // round that was found or added becomes the latest. Start sets the round's `number` and
  // `started`, and calls `fill` to set the other members. Only the `keep_rounds` latest rounds
  // remain. Older rounds may have been removed even if Start fails.
  absl::StatusOr<Record> Start(const Match& match, const std::function<void(Record&)>& fill) {
    const MutexLock disk(disk_mutex_);
    SP_RETURN_IF_ERROR(Prune(match));
    std::vector<Record> kept = all();
    const int64_t started = kept.empty() ? 1 : kept.back().started + 1;
    Record record = Find(match).value_or(Record());
    if (std::erase_if(kept, match) == 0) record.number = started;
    record.started = started;
    fill(record);
    SP_RETURN_IF_ERROR(
        Transact([&](Database& database) { return tables_.write(database, record); }));
    kept.push_back(record);
    Publish(std::move(kept), /*new_serial=*/true);
    stop_unwritten_ = false;
    KeepReserve(file_->path);
    return record;
  }

  // Stop applies `mark` to the round that was started last, if there is one. The change takes
  // effect in this process even if the write to the disk fails, so that a full disk cannot keep the
  // devices working on the round.
  absl::Status Stop(const std::function<void(Record&)>& mark) {
    const MutexLock disk(disk_mutex_);
    std::vector<Record> records = all();
    if (records.empty()) return absl::OkStatus();
    mark(records.back());
    absl::Status written =
        Transact([&](Database& database) { return tables_.write(database, records.back()); });
    Publish(std::move(records), /*new_serial=*/true);
    stop_unwritten_ = !written.ok();
    return written;
  }

  // If Stop could not write its change to the disk, WriteFailedStop tries again. Otherwise it
  // returns at once.
  void WriteFailedStop() {
    if (!stop_unwritten_) return;
    const MutexLock disk(disk_mutex_);
    Database& database = file_->database;
    stop_unwritten_ =
        !database.Transact([&] { return tables_.write(database, all().back()); }).ok();
  }

  // Update lets `change` alter a round's Record and the round's other rows. It returns NotFound if
  // the round has been removed.
  absl::Status Update(int64_t number, const Change& change) {
    const MutexLock disk(disk_mutex_);
    std::vector<Record> records = all();
    const auto record = std::ranges::find(records, number, &Record::number);
    if (record == records.end()) return absl::NotFoundError("the round has been pruned");
    SP_RETURN_IF_ERROR(Transact([&](Database& database) -> absl::Status {
      SP_RETURN_IF_ERROR(change(database, *record));
      return tables_.write(database, *record);
    }));
    Publish(std::move(records), /*new_serial=*/false);
    return absl::OkStatus();
  }

  // Write runs `step` in a transaction. `step` may change the rounds' other rows, but must not
  // change any Record. No round is removed during `step`.
  absl::Status Write(const DatabaseStep& step) {
    const MutexLock disk(disk_mutex_);
    return Transact(step);
  }
  template <typename T>
  absl::StatusOr<T> Read(const std::function<absl::StatusOr<T>(Database&)>& read) {
    const MutexLock disk(disk_mutex_);
    absl::StatusOr<T> result = read(file_->database);
    SP_RETURN_IF_ERROR(Report(result.status()));
    return result;
  }

 private:
  // Prune removes the oldest rounds, until at most `keep_rounds` − 1 remain. A round that matches
  // `spared` is never removed, and does not count towards that limit. On a full disk, Prune deletes
  // in steps that are small enough for the disk space that KeepReserve has set aside.
  absl::Status Prune(const Match& spared) ABSL_EXCLUSIVE_LOCKS_REQUIRED(disk_mutex_) {
    constexpr int64_t kAllRows = int64_t{1} << 40;
    Database& database = file_->database;
    for (int64_t rows = kAllRows; true;) {
      std::vector<Record> records = all();
      if (std::ssize(records) - std::ranges::count_if(records, spared) < keep_rounds_) {
        return absl::OkStatus();
      }
      const auto oldest = std::ranges::find_if_not(records, spared);
      Removal removal;
      const absl::Status status = database.Transact([&]() -> absl::Status {
        SP_ASSIGN_OR_RETURN(removal, tables_.remove(database, *oldest, rows));
        return removal.whole ? absl::OkStatus() : tables_.write(database, *oldest);
      });
      if (absl::IsResourceExhausted(status) && rows > 1) {
        rows = std::min<int64_t>(rows / 2, 1024);
        continue;
      }
      SP_RETURN_IF_ERROR(Report(status));
      dropped_ += removal.owed;
      rows = std::min(kAllRows, rows + rows / 4 + 1);
      if (removal.whole) records.erase(oldest);
      Publish(std::move(records), /*new_serial=*/false);
    }
  }

  absl::Status Transact(const DatabaseStep& step) ABSL_EXCLUSIVE_LOCKS_REQUIRED(disk_mutex_) {
    Database& database = file_->database;
    return Report(database.Transact([&] { return step(database); }));
  }

  absl::Status Report(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(disk_mutex_) {
    if (status.ok() || absl::IsNotFound(status)) return status;
    ++errors_;
    return InFile(tables_.format.kind, file_->path, status);
  }

  void Publish(std::vector<Record> records, bool new_serial)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(disk_mutex_) {
    const MutexLock lock(mutex_);
    records_ = std::move(records);
    if (new_serial) ++serial_;
  }

  const RoundTables<Record> tables_;
  const int keep_rounds_;
  std::atomic<int64_t> errors_ = 0;
  std::atomic<int64_t> dropped_ = 0;
  std::atomic<bool> stop_unwritten_ = false;
  Mutex disk_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::optional<StoredFile> file_ ABSL_GUARDED_BY(disk_mutex_);
  mutable Mutex mutex_;
  // The records are in the order of `started`.
  std::vector<Record> records_ ABSL_GUARDED_BY(mutex_);
  uint64_t serial_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace spherepow
