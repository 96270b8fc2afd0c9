#include "prover/prover.h"

#include <algorithm>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "common/arithmetic/id.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/base/version.h"
#include "prover/identity.h"

namespace spherepow {
namespace {

constexpr int64_t kMostProofsInAnUpdate = 4096;
constexpr size_t kMostListedRanges = 1000;

absl::StatusOr<std::string> ArithmeticOf(const std::vector<std::shared_ptr<Engine>>& engines,
                                         const ProverOptions& options) {
  if (engines.empty()) return absl::InvalidArgumentError("a prover needs a device");
  for (const auto& engine : engines) {
    const EngineInfo info = engine->info();
    if (info.traits.exact) continue;
    if (options.allow_inexact && !options.recheck) return kInexactArithmeticId;
    return absl::InvalidArgumentError(absl::StrCat(
        "engine ", info.name, " is inexact, so ",
        options.recheck ? "--recheck cannot compare its bits"
                        : "the exact rule cannot verify its proofs; it needs --allow-inexact"));
  }
  return kArithmeticId;
}

std::vector<NonceRange> ListRanges(const FinishedRanges& finished) {
  std::vector<NonceRange> ranges;
  for (const auto& [node, indices] : finished) {
    for (const Interval& range : indices) {
      if (ranges.size() == kMostListedRanges) return ranges;
      ranges.push_back({node.NonceAt(range.lower()), node.node_count, boost::icl::length(range)});
    }
  }
  return ranges;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Prover>> Prover::Open(
    const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options) {
  SP_RETURN_IF_ERROR(ValidateSplit({options.node}));
  SP_ASSIGN_OR_RETURN(std::string arithmetic, ArithmeticOf(engines, options));
  SP_ASSIGN_OR_RETURN(auto journal, Journal::Open(options.data_dir, options.keep_rounds));
  SP_ASSIGN_OR_RETURN(std::string id, ProverId(options.data_dir));
  auto prover = absl::WrapUnique(
      new Prover(engines, options, std::move(id), std::move(arithmetic), std::move(journal)));
  SP_RETURN_IF_ERROR(prover->coordinator_.StartThreads());
  return prover;
}

Prover::Prover(const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options,
               std::string id, std::string arithmetic, std::unique_ptr<Journal> journal)
    : options_(options),
      id_(std::move(id)),
      arithmetic_(std::move(arithmetic)),
      journal_(std::move(journal)),
      coordinator_(engines, options, arithmetic_, *journal_),
      memory_(coordinator_.devices(), options) {
  for (const auto& engine : engines) {
    hardware_.emplace_back(engine->info().device, options.read_hardware);
  }
}

void Prover::Drain() {
  memory_.End(ProverShuttingDown());
  coordinator_.Drain();
}

absl::Status Prover::CheckId(const std::string& wanted_id) const {
  if (wanted_id.empty() || wanted_id == id_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("prover_id is ", Quoted(wanted_id), "; this prover is ", id_));
}

absl::Status Prover::CheckStart(const StartRequest& request) const {
  SP_RETURN_IF_ERROR(CheckId(request.prover_id));
  SP_RETURN_IF_ERROR(ValidateRound(request.round));
  SP_RETURN_IF_ERROR(ValidateSplit(request.split));
  if (request.duration && *request.duration <= absl::ZeroDuration()) {
    return OutOfRange("duration", absl::FormatDuration(*request.duration), "above 0");
  }
  if (!request.arithmetic.empty() && request.arithmetic != arithmetic_) {
    return BadField("round.arithmetic_id",
                    absl::StrCat("arithmetic is ", Quoted(request.arithmetic),
                                 "; this prover computes ", arithmetic_));
  }
  if (request.recheck && arithmetic_ == kInexactArithmeticId) {
    return BadField("recheck", "recheck compares bits, and this prover's engine is inexact");
  }
  return coordinator_.supervisor().CheckLoad(ModelSpec::ForRound(request.round), options_.load);
}

absl::StatusOr<RoundStatus> Prover::Start(const StartRequest& request) {
  SP_RETURN_IF_ERROR(CheckStart(request));
  const NonceSplit split = {request.own_node ? options_.node : request.split.node,
                            request.split.limit};
  SP_ASSIGN_OR_RETURN(const std::string id, coordinator_.Start(request, split));
  memory_.End(absl::AbortedError("a round was started"));
  return Describe(id);
}

absl::Status Prover::CheckHold(const HoldRequest& request) const {
  SP_RETURN_IF_ERROR(CheckId(request.prover_id));
  if (coordinator_.drained()) return ProverShuttingDown();
  const std::string id = coordinator_.current_round_id();
  if (id.empty()) return absl::OkStatus();
  SP_ASSIGN_OR_RETURN(const RoundStatus round, Describe(id));
  if (HasEnded(round.phase) || round.phase == Phase::kStopping) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("round ", id, " has the devices; stop it first"));
}

Call<HoldReply> Prover::BeginHoldMemory(const HoldRequest& request) {
  const absl::Status status = CheckHold(request);
  return status.ok() ? memory_.BeginHold(request) : Answered<HoldReply>(status);
}

Call<std::optional<RoundStatus>> Prover::BeginStop(const std::string& round_id) {
  using Reply = std::optional<RoundStatus>;
  return [this, id = coordinator_.Stop(round_id)](absl::Duration wait) -> Polled<Reply> {
    SP_RETURN_IF_ERROR(id.status());
    if (id->empty()) return absl::StatusOr<Reply>(Reply());
    const uint64_t seen = coordinator_.news().count();
    SP_ASSIGN_OR_RETURN(RoundStatus status, Describe(*id));
    if (status.phase != Phase::kStopping) return absl::StatusOr<Reply>(std::move(status));
    if (coordinator_.drained()) return ProverShuttingDown();
    coordinator_.news().Wait(seen, wait);
    return std::nullopt;
  };
}

absl::StatusOr<ProverStatus> Prover::GetStatus(const std::string& round_id) {
  ProverStatus status;
  status.prover_id = id_;
  status.hostname = HostName();
  status.version = Version();
  status.unusable_gpus = options_.unusable_gpus;
  const std::string id = round_id.empty() ? coordinator_.current_round_id() : round_id;
  if (!id.empty()) {
    SP_ASSIGN_OR_RETURN(status.round, Describe(id));
  }
  for (WorkerReport& report : workers()) {
    report.status.reported = hardware_[status.devices.size()].Read();
    status.devices.push_back(std::move(report.status));
  }
  return status;
}

Call<StreamReply> Prover::BeginStream(const StreamRequest& request) {
  // The status of `sent` starts unlike any real one, so that the first update comes at once.
  return [this, request, sent = ProofUpdate{{}, request.cursor, {}}, last_cursor = INT64_MAX,
          ended = false](absl::Duration wait) mutable -> Polled<StreamReply> {
    if (ended) return absl::StatusOr<StreamReply>(StreamReply());
    const uint64_t seen = coordinator_.news().count();
    const bool drained = coordinator_.drained();
    SP_ASSIGN_OR_RETURN(RoundStatus status, Describe(request.round_id));
    status.finished_ranges.clear();
    const absl::Status in_range = CheckRange("cursor", request.cursor, 0, status.proofs);
    if (!in_range.ok()) return absl::OutOfRangeError(in_range.message());
    if (request.no_wait) last_cursor = std::min(last_cursor, status.proofs);
    const int64_t unsent = std::min(last_cursor, status.proofs) - sent.next_cursor;
    if (unsent == 0 && status == sent.status) {
      if (drained) return ProverShuttingDown();
      coordinator_.news().Wait(seen, wait);
      return std::nullopt;
    }
    SP_ASSIGN_OR_RETURN(
        FoundProofs found,
        journal_->ReadProofs(status.id, sent.next_cursor, std::min(unsent, kMostProofsInAnUpdate)));
    sent.proofs = std::move(found.proofs);
    sent.devices = std::move(found.devices);
    ended = unsent <= kMostProofsInAnUpdate && (request.no_wait || HasEnded(status.phase));
    sent.next_cursor += std::ssize(sent.proofs);
    sent.status = std::move(status);
    return absl::StatusOr<StreamReply>(sent);
  };
}

absl::StatusOr<RoundStatus> Prover::Describe(const std::string& round_id) const {
  RoundStatus status;
  status.id = round_id;
  status.prover_id = id_;
  // Before the counts are read, so that those of a round that has ended are its last.
  coordinator_.Describe(status);
  SP_ASSIGN_OR_RETURN(RoundRecord record, journal_->Find(round_id));
  status.round = std::move(record.round);
  status.arithmetic = std::move(record.arithmetic);
  status.split = record.split;
  status.nonces_checked = record.nonces_checked;
  status.split_nonces_checked =
      boost::icl::length(record.finished[record.split.node] & Interval(0, record.split.size()));
  status.proofs = record.proofs;
  status.finished_ranges = ListRanges(record.finished);
  const bool running = status.phase == Phase::kLoading || status.phase == Phase::kSearching;
  if (running && record.intent == Intent::kSearch &&
      status.split_nonces_checked == record.split.size()) {
    status.phase = Phase::kFinished;
  }
  return status;
}

}  // namespace spherepow
