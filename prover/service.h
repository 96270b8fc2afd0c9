// This file makes a prover available over gRPC.
#pragma once

#include <memory>

#include "common/api/prover_api.h"

namespace grpc {
class Service;
}

namespace spherepow {

// MakeProverService returns an implementation of spherepow.v1.ProverService, which can be passed to
// Server::Start. `prover` must outlive the service.
std::shared_ptr<grpc::Service> MakeProverService(ProverApi& prover);

}  // namespace spherepow
