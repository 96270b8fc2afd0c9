// The interface of a verifier, whether it is in this process or behind gRPC. verifier.proto gives
// the meaning of each call and error.
#pragma once

#include "absl/time/time.h"
#include "common/protocol/verdict.h"
#include "common/rpc/call.h"

namespace spherepow {

// A verifier is thread-safe, and must outlive its calls.
class VerifierApi {
 public:
  virtual ~VerifierApi() = default;

  virtual Call<Verdict> BeginVerify(const VerifyRequest& request, absl::Duration timeout) const = 0;

  // Preload only makes the first verification quicker, so an implementation may do nothing.
  virtual absl::Status Preload(const Round&, absl::Duration /*timeout*/, const CancelCheck&) const {
    return absl::OkStatus();
  }

  absl::StatusOr<Verdict> Verify(const VerifyRequest& request,
                                 absl::Duration timeout = absl::InfiniteDuration(),
                                 const CancelCheck& cancelled = {}) const {
    // The request is checked before it is sent, for two reasons. Protobuf cannot carry text that is
    // not UTF-8. And the server would read a sample size of 0 as the default size. The check here
    // does not refuse an unknown arithmetic id, since the verifier may know that arithmetic.
    absl::Status valid = ValidateVerifyRequest(request);
    if (absl::IsInvalidArgument(valid)) return valid;
    return Await(BeginVerify(request, timeout), cancelled);
  }
};

}  // namespace spherepow
