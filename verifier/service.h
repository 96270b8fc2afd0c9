// The gRPC service spherepow.v1.VerifierService, which passes its calls to a Verifier.
#pragma once

#include <functional>
#include <memory>

#include "verifier/verifier.h"

namespace grpc {
class Service;
}

namespace spherepow {

// MakeVerifierService makes the service. `verifier` must outlive the service. GetVerifierStatus
// usually reports the verifier's own readiness. If `readiness` is set, the call reports the result
// of `readiness` instead. The service is returned in a shared_ptr, so that a caller needs no gRPC
// header to destroy the service.
std::shared_ptr<grpc::Service> MakeVerifierService(Verifier& verifier,
                                                   std::function<absl::Status()> readiness = {});

}  // namespace spherepow
