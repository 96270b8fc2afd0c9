// Between the messages of prover.proto and the structs of api.h.
#pragma once

#include "absl/status/statusor.h"
#include "prover/api.h"
#include "spherepow/v1/prover.pb.h"

namespace spherepow {

v1::StartRoundRequest ToProto(const StartRequest& request);
v1::RoundStatus ToProto(const RoundStatus& status);
v1::GetStatusResponse ToProto(const ProverStatus& status);
v1::StreamProofsResponse ToProto(const ProofUpdate& update);

// Each is InvalidArgument, naming the field, for a malformed round, split or batch of proofs.
absl::StatusOr<StartRequest> FromProto(const v1::StartRoundRequest& message);
absl::StatusOr<RoundStatus> FromProto(const v1::RoundStatus& message);
absl::StatusOr<ProverStatus> FromProto(const v1::GetStatusResponse& message);
absl::StatusOr<ProofUpdate> FromProto(const v1::StreamProofsResponse& message);

}  // namespace spherepow
