// A shell on another machine, behind a local ssh process. Nothing that the shell sends is trusted.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "fleet/ssh/address.h"
#include "fleet/ssh/options.h"

namespace spherepow::fleet::ssh {

// A Shell owns the local ssh process. The process is killed when the Shell is destroyed, or when
// the thread that called Start ends.
//
// A call that waits can fail in three ways: with DeadlineExceeded at its deadline, with Aborted if
// the process has ended, or with Cancelled (see Start).
class Shell {
 public:
  // Start runs ssh. `cancel` is a file descriptor: once it is readable, every wait returns
  // Cancelled.
  static absl::StatusOr<std::unique_ptr<Shell>> Start(const Options& options,
                                                      const Address& address, int cancel);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  absl::Status Write(std::string_view bytes, absl::Time deadline);

  absl::Status AwaitOutput(absl::Time deadline);

  // ReadLine reads one line, and no byte beyond that line's end. Once all calls together have read
  // more than 256 KiB, ReadLine returns ResourceExhausted.
  absl::StatusOr<std::string> ReadLine(absl::Time deadline);

  // ReleaseSocket hands the caller the socket that is the shell's input and output. After that,
  // only AwaitEnd may be called.
  int ReleaseSocket();

  // AwaitEnd waits until the socket from ReleaseSocket has been closed, and then returns OK.
  absl::Status AwaitEnd();

  // The exit status is unset while the process runs. If a signal ended the process, the status is
  // 128 plus the signal's number.
  std::optional<int> exit_status() const { return exit_status_; }

  // `errors` returns the last few kilobytes of the process's standard error, unfiltered.
  const std::string& errors() const { return errors_; }

 private:
  explicit Shell(int cancel) : cancel_(cancel) {}

  absl::Status Await(int descriptor, short events, absl::Time deadline);
  void ReadErrors();
  void NoteExit();

  const int cancel_;
  pid_t process_ = -1;  // The process leads a process group of its own.
  int socket_ = -1;
  // The ssh process's end of the socket. Polling this end reports a hang-up once our end is closed.
  int far_end_ = -1;
  int error_pipe_ = -1;
  size_t bytes_read_ = 0;
  std::optional<int> exit_status_;
  std::string errors_;
};

}  // namespace spherepow::fleet::ssh
