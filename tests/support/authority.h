// An Authority issues TLS certificates for tests.
#pragma once

#include <memory>
#include <string>

#include "absl/time/time.h"
#include "common/http/endpoint.h"
#include "tests/support/process.h"

namespace spherepow::testing {

// Each Authority is a new certificate authority. Its files are deleted when it is destroyed.
class Authority {
 public:
  Authority();
  ~Authority();

  std::string ca_path() const { return files_.Path("ca.pem"); }

  // Issue makes a key and a certificate for a server or a client, and returns TlsOptions with that
  // key and certificate. The options also trust this authority. The certificate is valid for `name`
  // and for 127.0.0.1. A negative `lifetime` gives a certificate that has already expired.
  TlsOptions Issue(const std::string& name, absl::Duration lifetime = absl::Hours(24));

 private:
  struct Identity;

  TempDir files_;
  int issued_ = 0;
  std::unique_ptr<Identity> root_;
};

}  // namespace spherepow::testing
