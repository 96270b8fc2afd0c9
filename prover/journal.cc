#include "prover/journal.h"

#include <algorithm>
#include <bit>
#include <random>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/round_file.h"

namespace spherepow {
namespace {

// Version 2 adds a round's time limit and recheck, and the device that found each proof. A row that
// has the defaults in those columns keeps the checksum that it had in version 1.
constexpr const char* kMigrations[] = {R"(
ALTER TABLE rounds ADD COLUMN duration INTEGER;
ALTER TABLE rounds ADD COLUMN end_time INTEGER;
ALTER TABLE rounds ADD COLUMN recheck INTEGER NOT NULL DEFAULT 0;
ALTER TABLE proofs ADD COLUMN device INTEGER NOT NULL DEFAULT 0)"};

// Checksums cover every row: one wrong bit in a proof would convict its owner.
constexpr StoredFormat kFormat = {"journal", kJournalFile, /*"SPOW"*/ 0x53504f57, R"(
CREATE TABLE rounds (
  number INTEGER PRIMARY KEY, id TEXT NOT NULL, started INTEGER NOT NULL,
  round_json TEXT NOT NULL, arithmetic TEXT NOT NULL,
  node_id INTEGER NOT NULL, node_count INTEGER NOT NULL, nonce_limit INTEGER,
  intent INTEGER NOT NULL, nonces_checked INTEGER NOT NULL, proofs INTEGER NOT NULL,
  checksum INTEGER NOT NULL);
CREATE TABLE finished (
  round INTEGER, node_id INTEGER, node_count INTEGER, begin_index INTEGER,
  end_index INTEGER NOT NULL,
  PRIMARY KEY (round, node_id, node_count, begin_index)) WITHOUT ROWID;
CREATE TABLE proofs (
  round INTEGER, position INTEGER, nonce INTEGER NOT NULL, distance REAL NOT NULL,
  checksum INTEGER NOT NULL,
  PRIMARY KEY (round, position)) WITHOUT ROWID)",
                                  kMigrations};

// In place of the arithmetic of a round that has lost proofs, so that no start or stream finds it.
constexpr char kHalfPruned[] = "pruned";

int64_t Checksum(const RoundRecord& record, int64_t position, const Proof& proof, int64_t device) {
  return RowChecksum(absl::StrCat(record.id, " ", position, " ", proof.nonce, " ",
                                  std::bit_cast<uint64_t>(proof.distance),
                                  device == 0 ? "" : absl::StrCat(" ", device)));
}

// Covers the round's row and its finished ranges.
int64_t Checksum(const RoundRecord& record, const std::string& round_json) {
  const NonceSplit& split = record.split;
  std::vector<int64_t> numbers = {record.number,
                                  record.started,
                                  split.node.node_id,
                                  split.node.node_count,
                                  split.limit.value_or(-1),
                                  static_cast<int64_t>(record.intent),
                                  record.nonces_checked,
                                  record.proofs};
  if (const std::optional<TimeLimit>& limit = record.time_limit) {
    numbers.insert(numbers.end(),
                   {absl::ToInt64Nanoseconds(limit->duration), absl::ToUnixNanos(limit->end)});
  }
  for (const auto& [node, finished] : record.finished) {
    for (const Interval& range : finished) {
      numbers.insert(numbers.end(), {node.node_id, node.node_count, range.lower(), range.upper()});
    }
  }
  return RowChecksum(absl::StrCat(record.id, " ", round_json, " ", record.arithmetic, " ",
                                  absl::StrJoin(numbers, " "), record.recheck ? " recheck" : ""));
}

absl::StatusOr<RoundRecord> ReadRound(Database& database, const Row& row) {
  RoundRecord record;
  record.number = row.Integer(0);
  record.id = row.Text(1);
  record.started = row.Integer(2);
  const std::string round_json = row.Text(3);
  record.arithmetic = row.Text(4);
  record.split = {{row.Integer(5), row.Integer(6)}, row.IntegerOrNull(7)};
  record.intent = static_cast<Intent>(row.Integer(8));
  record.nonces_checked = row.Integer(9);
  record.proofs = row.Integer(10);
  if (const std::optional<int64_t> duration = row.IntegerOrNull(12)) {
    record.time_limit = {absl::Nanoseconds(*duration), absl::FromUnixNanos(row.Integer(13))};
  }
  record.recheck = row.Integer(14) != 0;
  SP_RETURN_IF_ERROR(database.Run(
      "SELECT node_id, node_count, begin_index, end_index FROM finished WHERE round = ?",
      {record.number}, [&](const Row& range) {
        record.finished[{range.Integer(0), range.Integer(1)}].add(
            Interval(range.Integer(2), range.Integer(3)));
        return absl::OkStatus();
      }));
  if (row.Integer(11) != Checksum(record, round_json)) return Damaged("a round fails its checksum");
  const absl::StatusOr<RoundFile> file = ParseRoundFile(round_json);
  if (!file.ok()) return Damaged(file.status().message());
  record.round = file->round;
  return record;
}

absl::StatusOr<FoundProofs> SelectProofs(Database& database, const RoundRecord& record,
                                         int64_t position, int64_t count) {
  FoundProofs found;
  SP_RETURN_IF_ERROR(database.Run(
      "SELECT nonce, distance, device, checksum FROM proofs WHERE round = ? AND position >= ? "
      "ORDER BY position LIMIT ?",
      {record.number, position, count}, [&](const Row& row) {
        found.proofs.push_back({row.Integer(0), row.Real(1)});
        found.devices.push_back(row.Integer(2));
        const int64_t checksum = Checksum(record, position++, found.proofs.back(), row.Integer(2));
        return row.Integer(3) == checksum ? absl::OkStatus()
                                          : Damaged("a proof fails its checksum");
      }));
  if (std::ssize(found.proofs) != count) return Damaged("proofs are missing");
  return found;
}

absl::StatusOr<std::vector<RoundRecord>> ReadAndCheck(Database& database) {
  constexpr int64_t kChunk = 1 << 16;
  SP_ASSIGN_OR_RETURN(auto records, database.Select<RoundRecord>(
                                        "SELECT * FROM rounds ORDER BY started", {},
                                        [&](const Row& row) { return ReadRound(database, row); }));
  SP_ASSIGN_OR_RETURN(int64_t unowned, database.ReadInteger("SELECT count(*) FROM proofs"));
  for (const RoundRecord& record : records) {
    for (int64_t at = 0; at < record.proofs; at += kChunk) {
      SP_RETURN_IF_ERROR(
          SelectProofs(database, record, at, std::min(kChunk, record.proofs - at)).status());
    }
    unowned -= record.proofs;
  }
  if (unowned != 0) return Damaged("some proofs belong to no round");
  return records;
}

absl::Status WriteRound(Database& database, const RoundRecord& record) {
  const std::string round_json = RoundToJson({.round = record.round}).ToString();
  const NonceSplit& split = record.split;
  std::optional<int64_t> duration;
  std::optional<int64_t> end_time;
  if (record.time_limit) {
    duration = absl::ToInt64Nanoseconds(record.time_limit->duration);
    end_time = absl::ToUnixNanos(record.time_limit->end);
  }
  SP_RETURN_IF_ERROR(database.Run(
      "INSERT OR REPLACE INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {record.number, record.id, record.started, round_json, record.arithmetic, split.node.node_id,
       split.node.node_count, split.limit, static_cast<int64_t>(record.intent),
       record.nonces_checked, record.proofs, Checksum(record, round_json), duration, end_time,
       static_cast<int64_t>(record.recheck)}));
  SP_RETURN_IF_ERROR(database.Run("DELETE FROM finished WHERE round = ?", {record.number}));
  for (const auto& [node, finished] : record.finished) {
    for (const Interval& range : finished) {
      SP_RETURN_IF_ERROR(database.Run(
          "INSERT INTO finished VALUES (?, ?, ?, ?, ?)",
          {record.number, node.node_id, node.node_count, range.lower(), range.upper()}));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Removal> DeleteRound(Database& database, RoundRecord& record, int64_t rows) {
  record.proofs = std::max<int64_t>(0, record.proofs - rows);
  record.arithmetic = kHalfPruned;
  SP_RETURN_IF_ERROR(database.Run("DELETE FROM proofs WHERE round = ? AND position >= ?",
                                  {record.number, record.proofs}));
  if (record.proofs > 0) return Removal();
  SP_RETURN_IF_ERROR(database.Run("DELETE FROM finished WHERE round = ?", {record.number}));
  SP_RETURN_IF_ERROR(database.Run("DELETE FROM rounds WHERE number = ?", {record.number}));
  return Removal{.whole = true};
}

// Not a digest of the round: if a journal is lost, the old cursors must not seem to fit a new one.
std::string FreshId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x%08x", random(), random(), random());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> Journal::Open(const std::string& folder, int keep_rounds) {
  auto journal = absl::WrapUnique(new Journal(keep_rounds));
  SP_RETURN_IF_ERROR(journal->rounds_.Open(folder));
  return journal;
}

Journal::Journal(int keep_rounds)
    : rounds_({kFormat, ReadAndCheck, WriteRound, DeleteRound}, keep_rounds) {}

absl::StatusOr<RoundRecord> Journal::Start(const Round& round, const std::string& arithmetic,
                                           const NonceSplit& split, Intent intent,
                                           std::optional<TimeLimit> time_limit, bool recheck) {
  const auto same = [&](const RoundRecord& other) {
    return other.round == round && other.arithmetic == arithmetic;
  };
  return rounds_.Start(same, [&](RoundRecord& record) {
    if (record.id.empty()) record.id = FreshId();
    record.round = round;
    record.arithmetic = arithmetic;
    record.split = split;
    record.intent = intent;
    record.time_limit = time_limit;
    record.recheck = recheck;
  });
}

absl::Status Journal::Stop(const std::string& id) {
  SP_ASSIGN_OR_RETURN(const RoundRecord found, Find(id));
  return rounds_.Update(found.number, [](Database&, RoundRecord& record) {
    record.intent = Intent::kStop;
    record.time_limit.reset();
    return absl::OkStatus();
  });
}

absl::Status Journal::Commit(const std::string& id, const Progress& progress) {
  SP_ASSIGN_OR_RETURN(const RoundRecord found, Find(id));
  return rounds_.Update(found.number, [&](Database& database, RoundRecord& record) -> absl::Status {
    record.finished[progress.node] = progress.finished;
    record.nonces_checked += progress.new_nonces;
    for (size_t i = 0; i < progress.found.proofs.size(); ++i) {
      const Proof& proof = progress.found.proofs[i];
      const int64_t device = progress.found.devices[i];
      const int64_t position = record.proofs++;
      SP_RETURN_IF_ERROR(database.Run("INSERT INTO proofs VALUES (?, ?, ?, ?, ?, ?)",
                                      {record.number, position, proof.nonce, proof.distance,
                                       Checksum(record, position, proof, device), device}));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<RoundRecord> Journal::Find(const std::string& id) const {
  auto record = rounds_.Find([&](const RoundRecord& other) { return other.id == id; });
  if (record && record->arithmetic != kHalfPruned) return *std::move(record);
  return absl::NotFoundError(absl::StrCat("round_id is ", Quoted(id),
                                          "; this prover has no such round, and keeps the last ",
                                          rounds_.keep_rounds()));
}

std::optional<RoundRecord> Journal::Latest() const { return rounds_.latest().record; }

absl::StatusOr<FoundProofs> Journal::ReadProofs(const std::string& id, int64_t position,
                                                int64_t count) {
  if (count == 0) return FoundProofs();
  return rounds_.Read<FoundProofs>([&](Database& database) -> absl::StatusOr<FoundProofs> {
    SP_ASSIGN_OR_RETURN(const RoundRecord record, Find(id));
    return SelectProofs(database, record, position, count);
  });
}

}  // namespace spherepow
