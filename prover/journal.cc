#include "prover/journal.h"

#include <algorithm>
#include <random>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/text_file.h"
#include "prover/journal_format.h"

namespace spherepow {
namespace {

// Not a digest of the round: if a journal is lost, the old cursors must not seem to fit a new one.
std::string FreshId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x%08x", random(), random(), random());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> Journal::Open(const std::string& folder, int keep_rounds) {
  if (keep_rounds < 2) {
    return absl::InvalidArgumentError(
        absl::StrCat("keep-rounds is ", keep_rounds, "; it must be at least 2"));
  }
  std::vector<RoundRecord> records;
  const auto read = [&](Database& database) -> absl::Status {
    SP_ASSIGN_OR_RETURN(records, journal_format::ReadAndCheck(database));
    return absl::OkStatus();
  };
  SP_ASSIGN_OR_RETURN(StoredFile file, OpenStoredFile(folder, journal_format::kFormat,
                                                      journal_format::CreateTables, read));
  return absl::WrapUnique(new Journal(std::move(file), std::move(records), keep_rounds));
}

Journal::Journal(StoredFile file, std::vector<RoundRecord> records, int keep_rounds)
    : path_(std::move(file.path)),
      keep_rounds_(keep_rounds),
      database_(std::move(file.database)),
      records_(std::move(records)) {}

absl::StatusOr<RoundRecord> Journal::Start(const Round& round, const std::string& arithmetic,
                                           const NonceSplit& split, Intent intent) {
  const std::lock_guard disk(disk_mutex_);
  std::vector<RoundRecord> kept = records();
  const int64_t started = kept.empty() ? 1 : kept.back().started + 1;
  const auto known = std::ranges::find_if(kept, [&](const RoundRecord& other) {
    return other.round == round && other.arithmetic == arithmetic;
  });
  RoundRecord record;
  if (known != kept.end()) {
    record = std::move(*known);
    kept.erase(known);
  } else {
    record.id = FreshId();
    record.number = started;
    record.round = round;
    record.arithmetic = arithmetic;
  }
  record.started = started;
  record.split = split;
  record.intent = intent;
  kept.push_back(record);
  SP_RETURN_IF_ERROR(Named(database_.Transact([&]() -> absl::Status {
    for (; std::ssize(kept) > keep_rounds_; kept.erase(kept.begin())) {
      SP_RETURN_IF_ERROR(journal_format::DeleteRound(database_, kept.front()));
    }
    return journal_format::WriteRound(database_, record);
  })));
  const std::lock_guard lock(records_mutex_);
  records_ = std::move(kept);
  return record;
}

absl::Status Journal::Stop(const std::string& id) {
  const std::lock_guard disk(disk_mutex_);
  SP_ASSIGN_OR_RETURN(RoundRecord record, Find(id));
  record.intent = Intent::kStop;
  return Update(record, {});
}

absl::Status Journal::Commit(const std::string& id, const Progress& progress) {
  const std::lock_guard disk(disk_mutex_);
  SP_ASSIGN_OR_RETURN(RoundRecord record, Find(id));
  record.finished[progress.node] = progress.finished;
  record.nonces_checked += progress.new_nonces;
  record.proofs += std::ssize(progress.new_proofs);
  return Update(record, progress.new_proofs);
}

absl::Status Journal::Update(const RoundRecord& record, const std::vector<Proof>& new_proofs) {
  SP_RETURN_IF_ERROR(Named(database_.Transact([&]() -> absl::Status {
    SP_RETURN_IF_ERROR(journal_format::AppendProofs(database_, record, new_proofs));
    return journal_format::WriteRound(database_, record);
  })));
  const std::lock_guard lock(records_mutex_);
  *std::ranges::find(records_, record.id, &RoundRecord::id) = record;
  return absl::OkStatus();
}

absl::StatusOr<RoundRecord> Journal::Find(const std::string& id) const {
  const std::lock_guard lock(records_mutex_);
  const auto record = std::ranges::find(records_, id, &RoundRecord::id);
  if (record != records_.end()) return *record;
  return absl::NotFoundError(absl::StrCat("round_id is ", Quoted(id),
                                          "; this prover has no such round, and keeps the last ",
                                          keep_rounds_));
}

std::optional<RoundRecord> Journal::Latest() const {
  const std::lock_guard lock(records_mutex_);
  if (records_.empty()) return std::nullopt;
  return records_.back();
}

absl::StatusOr<std::vector<Proof>> Journal::ReadProofs(const std::string& id, int64_t position,
                                                       int64_t count) {
  if (count == 0) return std::vector<Proof>();
  const std::lock_guard disk(disk_mutex_);
  SP_ASSIGN_OR_RETURN(const RoundRecord record, Find(id));
  auto proofs = journal_format::ReadProofs(database_, record, position, count);
  SP_RETURN_IF_ERROR(Named(proofs.status()));
  return proofs;
}

std::vector<RoundRecord> Journal::records() const {
  const std::lock_guard lock(records_mutex_);
  return records_;
}

absl::Status Journal::Named(const absl::Status& status) const {
  return InFile(journal_format::kFormat.kind, path_, status);
}

}  // namespace spherepow
