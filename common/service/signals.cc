#include "common/service/signals.h"

#include <unistd.h>

#include <csignal>

#include "common/options/exit_status.h"

namespace spherepow {
namespace {

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

void HoldSignals() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);  // Threads inherit the mask.
  // A closed pipe and a file past its size limit then show as errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool AwaitStopSignal(absl::Duration timeout) {
  const sigset_t signals = StopSignals();
  const timespec wait = absl::ToTimespec(timeout);
  if (sigtimedwait(&signals, nullptr, &wait) < 0) return false;
  for (const int number : {SIGTERM, SIGINT}) {
    std::signal(number, [](int) { _exit(kExitCouldNotFinish); });
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return true;
}

}  // namespace spherepow
