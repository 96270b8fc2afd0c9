#include "prover/memory_hold.h"

#include <algorithm>
#include <deque>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/machine.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/device/guarded_model.h"
#include "common/memory/cpu/cpu_walker.h"
#include "common/memory/recheck.h"
#include "common/memory/selftest.h"

namespace spherepow {
namespace {

// Compiling the kernels, or filling the largest card, takes far less than this.
constexpr absl::Duration kLongestMaking = absl::Minutes(2);

// After a chain, a card rechecks its proofs for a quarter of the chain's time, and at most so long.
// The last batch can double that time, and an auditor waits 10 s for the end of the stream.
constexpr absl::Duration kLongestRecheck = absl::Seconds(3);

// A reply with so many proofs stays well under a client's limit of 1 MiB.
constexpr int64_t kMostProofsInAReply = 32'768;

// A watched data set shows each call to the device's watchdog, and keeps the proofs that it gives.
class WatchedDataSet final : public memory::DataSet {
 public:
  WatchedDataSet(std::unique_ptr<DataSet> data, Watchdog& watchdog)
      : data_(std::move(data)), watchdog_(watchdog) {}

  absl::StatusOr<std::vector<memory::WalkProof>> Walk(const memory::Key& key, int64_t nonces,
                                                      uint64_t threshold) override {
    const Watchdog::Call call(watchdog_);
    SP_ASSIGN_OR_RETURN(std::vector<memory::WalkProof> proofs, data_->Walk(key, nonces, threshold));
    for (const memory::WalkProof& proof : proofs) given_.push_back({key, proof});
    return proofs;
  }
  absl::StatusOr<std::vector<uint64_t>> Repeat(
      std::span<const memory::KeyedProof> proofs) override {
    const Watchdog::Call call(watchdog_, 2 * kLongestRecheck);
    return data_->Repeat(proofs);
  }
  absl::StatusOr<uint32_t> Stream() override { return data_->Stream(); }

  const std::deque<memory::KeyedProof>& given() const { return given_; }

 private:
  std::unique_ptr<DataSet> data_;
  Watchdog& watchdog_;
  std::deque<memory::KeyedProof> given_;
};

// The self-test reaches only a few items. This repeats some walks over the whole data set on the
// CPU, so that a card with much bad memory stays out of the chain, which the others then walk.
absl::Status CheckWalks(memory::DataSet& data, const memory::Key& data_key, int64_t items) {
  constexpr int64_t kWalks = 32;
  SP_ASSIGN_OR_RETURN(const auto walks, data.Walk(data_key, kWalks, UINT64_MAX));
  const memory::Path& path = *memory::UsablePaths().front();
  for (const auto& [nonce, digest] : walks) {
    if (digest != WalkWithoutDataSet(path, data_key, items, data_key, nonce)) {
      return absl::DataLossError("a walk through its memory gave a wrong digest");
    }
  }
  return absl::OkStatus();
}

}  // namespace

MemoryHold::MemoryHold(std::string id, HoldRequest request, size_t devices, int64_t memory_limit,
                       const Clock& clock)
    : id_(std::move(id)),
      request_(std::move(request)),
      memory_limit_(memory_limit),
      clock_(clock),
      parts_(devices),
      deadline_(clock.Now() + request_.duration) {}

absl::Status MemoryHold::Serve(size_t device, const OpenWalker& open, Watchdog& watchdog) {
  {
    const MutexLock lock(mutex_);
    if (Outcome() || parts_[device].held.obstacle != Obstacle::kNone) return absl::OkStatus();
    parts_[device].serving = true;
  }
  absl::Status status = TakePart(device, open, watchdog);
  if (absl::IsCancelled(status) || absl::IsAborted(status)) status = absl::OkStatus();
  const bool fault = IsDeviceFault(status);
  if (!status.ok()) {
    Excuse(device,
           fault                               ? Obstacle::kFault
           : absl::IsResourceExhausted(status) ? Obstacle::kOccupied
                                               : Obstacle::kOther,
           status.message());
  }
  const MutexLock lock(mutex_);
  parts_[device].serving = false;
  news_.Notify();
  return fault ? status : absl::OkStatus();
}

absl::Status MemoryHold::TakePart(size_t device, const OpenWalker& open, Watchdog& watchdog) try {
  std::optional<Watchdog::Call> making(std::in_place, watchdog, kLongestMaking);
  SP_ASSIGN_OR_RETURN(const std::unique_ptr<memory::Walker> walker, open());
  SP_ASSIGN_OR_RETURN(const int64_t items, ItemsFor(device, *walker));
  if (items == 0) return absl::OkStatus();
  const absl::Status tested = memory::SelfTest(*walker);
  // The self-test takes next to no memory, so what it lacks is not what other programs hold.
  if (absl::IsResourceExhausted(tested)) return absl::UnavailableError(tested.message());
  SP_RETURN_IF_ERROR(tested);
  // A data set's key has its card's number. That number falls when an earlier device is excused,
  // and the data set is then made again.
  while (true) {
    size_t card = 0;
    {
      const MutexLock lock(mutex_);
      if (Outcome() || parts_[device].held.obstacle != Obstacle::kNone) return absl::OkStatus();
      card = CardOf(device);
    }
    const CancelCheck unwanted = [&] { return !IsWanted(device, card); };
    const memory::Key data_key = memory::DataKey(request_.data_seed, card);
    making.emplace(watchdog, kLongestMaking);
    auto made = walker->Make(data_key, items, unwanted);
    making.reset();
    if (absl::IsCancelled(made.status())) continue;
    SP_RETURN_IF_ERROR(made.status());
    WatchedDataSet data(*std::move(made), watchdog);
    SP_RETURN_IF_ERROR(CheckWalks(data, data_key, items));
    SP_ASSIGN_OR_RETURN(const double bandwidth, MeasureBandwidth(data, clock_));
    if (const MutexLock lock(mutex_); parts_[device].held.obstacle == Obstacle::kNone) {
      parts_[device].held = {items, bandwidth};
      parts_[device].made_as = card;
    }
    news_.Notify();
    if (const std::shared_ptr<memory::Chain> chain = AwaitChain(device, card)) {
      const absl::Time start = clock_.Now();
      absl::Status status = chain->Run(card, data, [&] { return outcome().has_value(); });
      if (status.ok()) End(status);
      if (IsDeviceFault(status)) return status;
      // A false proof would convict the card's owner, unless the prover reports the fault itself.
      const absl::Time end = clock_.Now();
      const absl::Time deadline = end + std::min((end - start) / 4, kLongestRecheck);
      SP_RETURN_IF_ERROR(RecheckProofs(data, data_key, items, data.given(),
                                       [&] { return abandoned_ || clock_.Now() >= deadline; }));
      return status;
    }
  }
} catch (const std::bad_alloc&) {
  Excuse(device, Obstacle::kOther, "the prover is out of memory");
  return absl::OkStatus();
}

absl::StatusOr<int64_t> MemoryHold::ItemsFor(size_t device, const memory::Walker& walker) {
  const int64_t limit = memory_limit_ > 0 ? memory_limit_ / memory::kItemBytes : memory::kMostItems;
  const int64_t asked = CeilDiv(request_.cpu_bytes, memory::kItemBytes);
  if (walker.uses_host_memory() && asked == 0) {
    Excuse(device, Obstacle::kNotAsked, "nothing is asked of a CPU");
    return 0;
  }
  SP_ASSIGN_OR_RETURN(const int64_t room, walker.Room());
  const int64_t items = std::min(limit, walker.uses_host_memory() ? asked : room);
  // A CPU is slow to fill, so it does not begin a data set that cannot be as large as is asked.
  if (items > 0 && items <= room) return items;
  Excuse(device, Obstacle::kNoRoom,
         absl::StrCat("it has room for ", HumanBytes(std::min(limit, room) * memory::kItemBytes)));
  return 0;
}

std::shared_ptr<memory::Chain> MemoryHold::AwaitChain(size_t device, size_t card) const {
  for (uint64_t seen = news_.count(); IsWanted(device, card); seen = news_.count()) {
    absl::Time deadline;
    {
      const MutexLock lock(mutex_);
      if (chain_) return chain_;
      deadline = deadline_;
    }
    clock_.WaitUntil(deadline, news_, seen);
  }
  return nullptr;
}

bool MemoryHold::IsWanted(size_t device, size_t card) const {
  const MutexLock lock(mutex_);
  return !Outcome() && parts_[device].held.obstacle == Obstacle::kNone && CardOf(device) == card;
}

void MemoryHold::Excuse(size_t device, Obstacle obstacle, std::string_view problem) {
  const MutexLock lock(mutex_);
  HeldMemory& held = parts_[device].held;
  if (held.obstacle != Obstacle::kNone) return;
  // The client may have been told of the data sets by now, and its plan needs all of them.
  if (IsReady() && !Outcome()) {
    outcome_ = absl::AbortedError(absl::StrCat("a device has left the chain: ", problem));
  }
  held = {.obstacle = obstacle, .problem = std::string(problem)};
  if (!chain_) parts_[device].made_as.reset();
  news_.Notify();
}

std::optional<std::vector<HeldMemory>> MemoryHold::Held() const {
  const MutexLock lock(mutex_);
  if (!IsReady()) return std::nullopt;
  std::vector<HeldMemory> held(parts_.size());
  std::ranges::transform(parts_, held.begin(), &Part::held);
  return held;
}

absl::Status MemoryHold::Walk(const WalkRequest& request) {
  const MutexLock lock(mutex_);
  if (chain_ || Outcome() || !IsReady()) {
    return absl::FailedPreconditionError(
        "the data sets are not ready, or are walked or freed already");
  }
  const size_t cards = CardOf(parts_.size());
  if (request.quotas.size() != cards) {
    return OutOfRange("the length of quotas", request.quotas.size(),
                      absl::StrCat(cards, ", one for each data set"));
  }
  memory::Plan plan = {request_.data_seed, request.chain_seed, request.links, {}};
  for (const Part& part : parts_) {
    if (part.made_as) plan.cards.push_back({part.held.items, request.quotas[*part.made_as]});
  }
  SP_RETURN_IF_ERROR(ValidatePlan(plan));
  chain_ = std::make_shared<memory::Chain>(std::move(plan), clock_);
  deadline_ = std::min(deadline_, clock_.Now() + request.duration);
  news_.Notify();
  return absl::OkStatus();
}

WalkReply MemoryHold::Links(size_t first) const {
  const MutexLock lock(mutex_);
  const int64_t cards =
      std::ranges::count_if(parts_, [](const Part& part) { return part.made_as.has_value(); });
  const int64_t most = std::clamp<int64_t>(kMostProofsInAReply / (cards * memory::kExpectedProofs),
                                           1, kMostLinksInAReply);
  memory::Transcript transcript = chain_->transcript(first, most);
  WalkReply reply = {std::move(transcript.links)};
  for (const Part& part : parts_) {
    if (!part.made_as) continue;
    reply.cards.push_back({transcript.busy_seconds[*part.made_as],
                           part.held.obstacle == Obstacle::kFault ? part.held.problem : ""});
  }
  return reply;
}

void MemoryHold::End(const absl::Status& why) {
  const MutexLock lock(mutex_);
  outcome_ = Outcome().value_or(why);
  if (!why.ok()) abandoned_ = true;
  news_.Notify();
}

std::optional<absl::Status> MemoryHold::outcome() const {
  const MutexLock lock(mutex_);
  return Outcome();
}

bool MemoryHold::deserted() const {
  const MutexLock lock(mutex_);
  // A device that has hung is excused, and is not waited for.
  return std::ranges::none_of(parts_, [](const Part& part) {
    return part.serving && part.held.obstacle == Obstacle::kNone;
  });
}

size_t MemoryHold::CardOf(size_t device) const {
  return std::count_if(parts_.begin(), parts_.begin() + device,
                       [](const Part& part) { return part.held.obstacle == Obstacle::kNone; });
}

bool MemoryHold::IsReady() const {
  for (size_t device = 0; device < parts_.size(); ++device) {
    const Part& part = parts_[device];
    if (part.held.obstacle == Obstacle::kNone && part.made_as != CardOf(device)) return false;
  }
  return true;
}

std::optional<absl::Status> MemoryHold::Outcome() const {
  if (outcome_ || clock_.Now() < deadline_) return outcome_;
  return chain_ ? absl::OkStatus() : absl::DeadlineExceededError("the hold's duration has passed");
}

}  // namespace spherepow
