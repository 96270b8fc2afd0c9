#include "gateway/store.h"

#include <algorithm>
#include <utility>

#include "absl/log/absl_log.h"
#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/files/text_file.h"

namespace spherepow::gateway {

absl::StatusOr<std::unique_ptr<Store>> Store::Open(const std::string& folder, int keep_rounds) {
  if (keep_rounds < 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("keep-rounds is ", keep_rounds, "; it must be at least 2"));
  }
  std::vector<StoredRound> rounds;
  const auto read = [&](Database& database) -> absl::Status {
    SP_ASSIGN_OR_RETURN(rounds, store_format::ReadAndCheck(database));
    return absl::OkStatus();
  };
  SP_ASSIGN_OR_RETURN(StoredFile file,
                      OpenStoredFile(folder, kStoreFormat, store_format::CreateTables, read));
  return absl::WrapUnique(new Store(std::move(file), keep_rounds, std::move(rounds)));
}

Store::Store(StoredFile file, int keep_rounds, std::vector<StoredRound> rounds)
    : keep_rounds_(keep_rounds), file_(std::move(file)), rounds_(std::move(rounds)) {}

Order Store::order() const {
  const std::lock_guard lock(rounds_mutex_);
  if (rounds_.empty() || rounds_.back().phase == Phase::kStopped) return {std::nullopt, serial_};
  return {rounds_.back(), serial_};
}

bool Store::IsRunning(int64_t round, Phase phase) const {
  const std::lock_guard lock(rounds_mutex_);
  return !rounds_.empty() && rounds_.back().number == round && rounds_.back().phase == phase;
}

std::vector<StoredRound> Store::rounds() const {
  const std::lock_guard lock(rounds_mutex_);
  return rounds_;
}

absl::StatusOr<StoredRound> Store::Find(int64_t round) const {
  const std::lock_guard lock(rounds_mutex_);
  const auto found = std::ranges::find(rounds_, round, &StoredRound::number);
  if (found == rounds_.end()) return absl::NotFoundError("the round has been pruned");
  return *found;
}

absl::Status Store::Begin(const RoundFile& init, Phase phase) {
  const std::lock_guard disk(disk_mutex_);
  const std::optional<StoredRound> running = order().round;
  std::vector<StoredRound> kept = rounds();
  const int64_t next = kept.empty() ? 1 : kept.back().started + 1;
  StoredRound round;
  round.number = next;
  const auto known = std::ranges::find_if(
      kept, [&](const StoredRound& other) { return other.init.round == init.round; });
  if (known != kept.end()) {
    round = std::move(*known);
    kept.erase(known);
  }
  const RoundFile before = std::exchange(round.init, init);
  if (!init.node_id) round.init.node_id = before.node_id;
  if (!init.node_count) round.init.node_count = before.node_count;
  if (!running || running->number != round.number) {
    round.started = next;
  } else if (round.init == before && round.phase == phase) {
    return absl::OkStatus();
  }
  round.phase = phase;
  round.order_time = absl::ToUnixSeconds(absl::Now());
  round.collecting |= NeedsProver(phase);
  kept.push_back(round);

  int64_t dropped = 0;
  SP_RETURN_IF_ERROR(Report(file_.database.Transact([&]() -> absl::Status {
    for (; std::ssize(kept) > keep_rounds_; kept.erase(kept.begin())) {
      SP_ASSIGN_OR_RETURN(const int64_t unsent,
                          store_format::DeleteRound(file_.database, kept.front().number));
      dropped += unsent;
    }
    return store_format::WriteRound(file_.database, round);
  })));
  if (running && running->number != round.number) NoteAbandonedBatches(*running);
  dropped_ += dropped;
  ABSL_LOG_IF(WARNING, dropped > 0)
      << "gave up on " << dropped << " proofs and verdicts from " << keep_rounds_ << " rounds ago";
  Publish(std::move(kept), /*new_order=*/true);
  return absl::OkStatus();
}

absl::Status Store::Stop() {
  const std::lock_guard disk(disk_mutex_);
  if (!order().round) return absl::OkStatus();
  std::vector<StoredRound> all = rounds();
  all.back().phase = Phase::kStopped;
  NoteAbandonedBatches(all.back());
  const absl::Status written =
      file_.database.Transact([&] { return store_format::WriteRound(file_.database, all.back()); });
  Publish(std::move(all), /*new_order=*/true);
  return Report(written);
}

absl::Status Store::Attach(int64_t round, const std::string& prover_round) {
  return UpdateRound(round, [&](StoredRound& stored) {
    stored.prover_round = prover_round;
    stored.cursor = 0;
    return absl::OkStatus();
  });
}

absl::Status Store::AddProofs(int64_t round, std::span<const Proof> proofs, int64_t cursor) {
  return UpdateRound(round, [&](StoredRound& stored) -> absl::Status {
    for (const Proof& proof : proofs) {
      SP_RETURN_IF_ERROR(store_format::AddProof(file_.database, round, proof));
    }
    stored.cursor = cursor;
    return absl::OkStatus();
  });
}

absl::Status Store::EndCollection(int64_t round) {
  return UpdateRound(round, [&](StoredRound& stored) {
    stored.collecting = NeedsProver(stored.phase) && IsRunning(round, stored.phase);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<Proof>> Store::UnsentProofs(int64_t round, int64_t limit) {
  std::vector<Proof> proofs;
  SP_RETURN_IF_ERROR(Read([&](Database& database) -> absl::Status {
    SP_ASSIGN_OR_RETURN(proofs, store_format::ReadUnsent(database, round, limit));
    return absl::OkStatus();
  }));
  return proofs;
}

absl::Status Store::MarkSent(int64_t round, std::span<const Proof> proofs) {
  return Write([&](Database& database) -> absl::Status {
    for (const Proof& proof : proofs) {
      SP_RETURN_IF_ERROR(store_format::MarkSent(database, round, proof));
    }
    return absl::OkStatus();
  });
}

absl::Status Store::AddBatch(int64_t round, const std::string& public_key, int64_t entries,
                             const std::string& body) {
  return Write([&](Database& database) -> absl::Status {
    SP_RETURN_IF_ERROR(Find(round).status());
    return store_format::WriteMessage(database, 0, round, Kind::kBatch, public_key, entries, body);
  });
}

absl::StatusOr<std::vector<Message>> Store::Messages(int64_t round, Kind kind) {
  std::vector<Message> messages;
  SP_RETURN_IF_ERROR(Read([&](Database& database) {
    return database.Run(
        "SELECT id, public_key, entries FROM messages WHERE round = ? AND kind = ? ORDER BY id",
        {round, static_cast<int64_t>(kind)}, [&](const Row& row) {
          messages.push_back({row.Integer(0), round, row.Text(1), row.Integer(2)});
          return absl::OkStatus();
        });
  }));
  return messages;
}

absl::StatusOr<std::string> Store::Body(const Message& message) {
  std::string body;
  SP_RETURN_IF_ERROR(Read([&](Database& database) -> absl::Status {
    SP_ASSIGN_OR_RETURN(body, store_format::ReadBody(database, message.id));
    return absl::OkStatus();
  }));
  return body;
}

absl::Status Store::ReplaceWithVerdict(const Message& batch, const std::string& body) {
  return Write([&](Database& database) -> absl::Status {
    SP_RETURN_IF_ERROR(Find(batch.round).status());
    return store_format::WriteMessage(database, batch.id, batch.round, Kind::kVerdict,
                                      batch.public_key, batch.entries, body);
  });
}

absl::Status Store::Delete(const Message& message) {
  return Write([&](Database& database) {
    return database.Run("DELETE FROM messages WHERE id = ?", {message.id});
  });
}

StoreStats Store::stats() {
  StoreStats stats;
  const std::optional<StoredRound> running = order().round;
  // A failure shows in `errors`.
  Read([&](Database& database) {
    return database.Run(
        "SELECT (SELECT count(*) FROM proofs INDEXED BY unsent WHERE sent = 0), "
        "(SELECT count(*) FROM messages WHERE round = ? AND kind = 0), "
        "(SELECT count(*) FROM messages WHERE kind = 1)",
        {running ? running->number : 0}, [&](const Row& row) {
          stats = {row.Integer(0), row.Integer(1), row.Integer(2)};
          return absl::OkStatus();
        });
  }).IgnoreError();
  stats.errors = errors_;
  stats.dropped = dropped_;
  stats.abandoned = abandoned_;
  return stats;
}

absl::Status Store::Read(const std::function<absl::Status(Database&)>& read) {
  const std::lock_guard disk(disk_mutex_);
  return Report(read(file_.database));
}

absl::Status Store::Write(const std::function<absl::Status(Database&)>& write) {
  const std::lock_guard disk(disk_mutex_);
  SP_RETURN_IF_ERROR(Report(file_.database.Transact([&] { return write(file_.database); })));
  changes_.Notify();
  return absl::OkStatus();
}

absl::Status Store::UpdateRound(int64_t round,
                                const std::function<absl::Status(StoredRound&)>& update) {
  const std::lock_guard disk(disk_mutex_);
  SP_RETURN_IF_ERROR(Find(round).status());
  std::vector<StoredRound> all = rounds();
  StoredRound& stored = *std::ranges::find(all, round, &StoredRound::number);
  SP_RETURN_IF_ERROR(Report(file_.database.Transact([&]() -> absl::Status {
    SP_RETURN_IF_ERROR(update(stored));
    return store_format::WriteRound(file_.database, stored);
  })));
  Publish(std::move(all), /*new_order=*/false);
  return absl::OkStatus();
}

void Store::NoteAbandonedBatches(const StoredRound& round) {
  const auto note = [&](const Row& row) {
    const int64_t batches = row.Integer(0);
    abandoned_ += batches;
    ABSL_LOG_IF(WARNING, batches > 0) << "height " << round.init.round.block_height
                                      << " has ended with " << batches << " batches unverified";
    return absl::OkStatus();
  };
  Report(file_.database.Run("SELECT count(*) FROM messages WHERE round = ? AND kind = 0",
                            {round.number}, note))
      .IgnoreError();
}

absl::Status Store::Report(const absl::Status& status) {
  if (!status.ok() && !absl::IsNotFound(status)) ++errors_;
  return InFile(kStoreFormat.kind, file_.path, status);
}

void Store::Publish(std::vector<StoredRound> rounds, bool new_order) {
  const std::lock_guard lock(rounds_mutex_);
  rounds_ = std::move(rounds);
  if (new_order) ++serial_;
  changes_.Notify();
}

}  // namespace spherepow::gateway
