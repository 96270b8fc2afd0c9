// The state that all ssh:// hosts of a run share: the options, the prover to upload, and a limit on
// simultaneous logins.
#pragma once

#include <memory>
#include <semaphore>
#include <string>

#include "absl/status/statusor.h"
#include "fleet/ssh/options.h"

namespace spherepow::fleet::ssh {

// At most this many logins run at a time. By default, sshd starts to drop connections when ten are
// waiting to log in, and all our logins may pass through one jump host.
inline constexpr int kLoginsAtOnce = 8;

struct Setup {
  Options options;
  std::string archive;  // The bytes of prover.tar.gz, which cmake/pack_upload.cmake makes.
  std::string id;       // The first hexadecimal digits of the archive's hash.
  std::string machine;  // What `uname -sm` prints on a machine that can run the prover.
  std::counting_semaphore<kLoginsAtOnce> login_turns{kLoginsAtOnce};
};

// Prepare makes the Setup. It reads the archive from ../share/spherepow/, relative to this
// program's folder. If the archive is missing, the error is InvalidArgument, and says how to get
// the archive.
absl::StatusOr<std::shared_ptr<Setup>> Prepare(const Options& options);

// Gunzip decompresses the archive to a plain tar file, for a host that has no gzip.
absl::StatusOr<std::string> Gunzip(const std::string& archive);

}  // namespace spherepow::fleet::ssh
