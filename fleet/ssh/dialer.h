// A Dialer keeps a prover running on one ssh:// host, for as long as calls are made to that prover.
// To "dial" is to log in to the host and start the prover there.
#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/rpc/channel.h"
#include "fleet/ssh/address.h"
#include "fleet/ssh/launch.h"
#include "fleet/ssh/setup.h"

namespace spherepow::fleet::ssh {

// Each Dialer has its own thread, so that a slow host delays no other host. The destructor closes
// the SSH connection, which ends the prover. A Dialer is thread-safe.
class Dialer {
 public:
  struct State {
    bool dialing = true;
    std::string step = "logging in";  // The current step of the dialing.
    // `trouble` is absl::OkStatus() while a prover is running. Otherwise it is the error of the
    // last attempt to dial. That error is kept while the next attempt runs.
    absl::Status trouble = absl::FailedPreconditionError("we were still logging in");
  };

  // Start creates a Dialer, which begins to dial in the background.
  static absl::StatusOr<std::shared_ptr<Dialer>> Start(Address address,
                                                       std::shared_ptr<Setup> setup,
                                                       int max_reply_bytes);
  ~Dialer();

  // Channel returns the channel to the prover, and can be used as a ChannelDialer. If no prover is
  // running, Channel returns an error, and asks the Dialer's thread to dial again. The pauses
  // between attempts to dial grow longer.
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Channel();

  // DialIfDown dials again at once, unless a prover is running or is being started.
  void DialIfDown();

  State state() const;

  // TakeWarnings returns the warnings that the prover gave as it started, and forgets them. They
  // are safe to print.
  std::vector<std::string> TakeWarnings();

 private:
  Dialer(Address address, std::shared_ptr<Setup> setup, int max_reply_bytes);

  void Run();
  bool AwaitWish();
  absl::Status DialAndHold();

  const Address address_;
  const std::shared_ptr<Setup> setup_;
  const int max_reply_bytes_;
  const int cancel_;  // The destructor makes this descriptor readable.
  Caller caller_;     // After Start, only the thread uses this.
  mutable Mutex mutex_;
  CondVar changed_;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  State state_ ABSL_GUARDED_BY(mutex_);
  absl::Time next_dial_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::string> warnings_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace spherepow::fleet::ssh
