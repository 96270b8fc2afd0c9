#include "fleet/ssh/dialer.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/base/clock.h"
#include "common/base/status_macros.h"
#include "common/base/thread.h"
#include "common/protocol/sample.h"

namespace spherepow::fleet::ssh {
namespace {

// Hosts ban a client that keeps failing to log in.
constexpr absl::Duration kLongestPause = absl::Minutes(1);

}  // namespace

Dialer::Dialer(Address address, std::shared_ptr<Setup> setup, int max_reply_bytes)
    : address_(std::move(address)),
      setup_(std::move(setup)),
      max_reply_bytes_(max_reply_bytes),
      cancel_(eventfd(0, EFD_CLOEXEC)) {}

absl::StatusOr<std::shared_ptr<Dialer>> Dialer::Start(Address address, std::shared_ptr<Setup> setup,
                                                      int max_reply_bytes) {
  std::shared_ptr<Dialer> dialer(new Dialer(std::move(address), std::move(setup), max_reply_bytes));
  if (dialer->cancel_ < 0) return absl::ErrnoToStatus(errno, "cannot open a link");
  SP_ASSIGN_OR_RETURN(dialer->caller_.id, FreshSeed());
  SP_ASSIGN_OR_RETURN(dialer->thread_, StartThread([self = dialer.get()] { self->Run(); }));
  return dialer;
}

Dialer::~Dialer() {
  {
    const MutexLock lock(mutex_);
    closing_ = true;
    changed_.NotifyAll();
  }
  eventfd_write(cancel_, 1);
  if (thread_.joinable()) thread_.join();
  close(cancel_);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dialer::Channel() {
  const MutexLock lock(mutex_);
  if (channel_) return channel_;
  if (RealClock().Now() >= next_dial_) {
    state_.dialing = true;
    changed_.NotifyAll();
  }
  return state_.trouble;
}

void Dialer::DialIfDown() {
  const MutexLock lock(mutex_);
  state_.dialing = channel_ == nullptr;
  changed_.NotifyAll();
}

Dialer::State Dialer::state() const {
  const MutexLock lock(mutex_);
  return state_;
}

std::vector<std::string> Dialer::TakeWarnings() {
  const MutexLock lock(mutex_);
  return std::exchange(warnings_, {});
}

void Dialer::Run() {
  absl::Duration pause;
  while (AwaitWish()) {
    const absl::Time began = RealClock().Now();
    const absl::Status trouble = DialAndHold();
    const absl::Time now = RealClock().Now();
    if (now - began > kLongestPause) pause = absl::ZeroDuration();
    const MutexLock lock(mutex_);
    channel_ = nullptr;
    state_ = {.dialing = false, .trouble = trouble};
    next_dial_ = now + (absl::IsFailedPrecondition(trouble) ? kLongestPause : pause);
    pause = std::min(2 * pause + absl::Seconds(1), kLongestPause);
  }
}

// Returns false if the dialer is closing.
bool Dialer::AwaitWish() {
  const MutexLock lock(mutex_);
  while (!state_.dialing && !closing_) changed_.Wait(mutex_);
  return !closing_;
}

// Returns why there is no prover, or none any more.
absl::Status Dialer::DialAndHold() {
  const auto show = [this](std::string step) {
    const MutexLock lock(mutex_);
    state_.step = std::move(step);
  };
  SP_ASSIGN_OR_RETURN(Launched launched, Launch(*setup_, address_, caller_, cancel_, show));
  caller_.has_launched = true;
  {
    const MutexLock lock(mutex_);
    channel_ = MakeChannelOverSocket(launched.shell->ReleaseSocket(), max_reply_bytes_);
    state_ = {.dialing = false, .trouble = absl::OkStatus()};
    warnings_ = std::move(launched.warnings);
  }
  if (launched.shell->AwaitEnd().ok()) {
    return absl::UnavailableError("the link ended, since it fell silent or answered with garbage");
  }
  return absl::UnavailableError("the link ended: " + LastWords(*launched.shell));
}

}  // namespace spherepow::fleet::ssh
