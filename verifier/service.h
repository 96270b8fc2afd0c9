// A Verifier as spherepow.v1.VerifierService.
#pragma once

#include <memory>

#include "verifier/verifier.h"

namespace grpc {
class Service;
}

namespace spherepow {

// The verifier must outlive it. Shared, so that a caller needs no gRPC header to destroy it.
std::shared_ptr<grpc::Service> MakeVerifierService(Verifier& verifier);

}  // namespace spherepow
