// VerifierClient is the gRPC client for a verifier, the service that checks proofs.
#pragma once

#include <memory>

#include "common/api/verifier_api.h"
#include "common/rpc/connection.h"
#include "spherepow/v1/verifier.pb.h"

namespace spherepow {

// A VerifierClient connects on first use. If the host name has several addresses, the calls are
// spread over all of them. A call returns Unavailable if no server answers.
class VerifierClient final : public VerifierApi {
 public:
  static absl::StatusOr<VerifierClient> Create(const ClientOptions& options);

  Call<Verdict> BeginVerify(const VerifyRequest& request, absl::Duration timeout) const override;
  absl::Status Preload(const Round& round, absl::Duration timeout = absl::InfiniteDuration(),
                       const CancelCheck& cancelled = {}) const override;

  Call<v1::GetVerifierStatusResponse> BeginGetStatus(absl::Duration timeout) const;

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace spherepow
