// These functions check that the files in a TlsOptions fit together, and find when their
// certificates expire.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"
#include "common/http/endpoint.h"

namespace spherepow {

// ValidateTlsFiles checks that each given file holds what it should, and that the key belongs to
// the certificate. An error is InvalidArgument, and names the option. Without this check, the only
// sign of a bad file would be that every handshake fails.
absl::Status ValidateTlsFiles(const TlsOptions& tls);

// WhyAServerMightRefuse looks for a fault in a client's files that would make a server hang up. It
// returns an empty string if it finds no fault. The client has to find the fault on its own,
// because a gRPC server never says why it hung up.
std::string WhyAServerMightRefuse(const TlsOptions& client);

// A CertificateWatch tracks when the files expire, and notices when they are replaced. It is
// thread-safe.
class CertificateWatch {
 public:
  explicit CertificateWatch(TlsOptions tls, const Clock& clock = RealClock())
      : tls_(std::move(tls)), clock_(clock) {}

  // Check returns Unavailable once a file has expired. In the two weeks before a file expires,
  // Check logs a warning each day.
  absl::Status Check();

  // Expiries returns when each given file expires, keyed by the file's option. A certificate chain
  // expires as soon as any of its certificates does. A file of authorities expires only when all of
  // its certificates have expired.
  std::map<std::string, absl::Time> Expiries();

 private:
  const TlsOptions tls_;
  const Clock& clock_;
  Mutex mutex_;
  absl::Time last_read_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  std::map<std::string, absl::Time> expiries_ ABSL_GUARDED_BY(mutex_);
  // When each warning was last logged.
  std::map<std::string, absl::Time> warned_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
