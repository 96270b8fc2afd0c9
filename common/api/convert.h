// These functions convert between the messages of protos/ and our own structs, for clients and
// servers alike. FromProto returns InvalidArgument for a malformed Round, NonceSplit or ProofBatch,
// and names the field.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/api/prover_api.h"
#include "common/api/verifier_api.h"
#include "common/protocol/round.h"
#include "common/protocol/verdict.h"
#include "spherepow/v1/prover.pb.h"
#include "spherepow/v1/verifier.pb.h"

namespace spherepow {

// These two helpers work on a Timestamp or a Duration, which both consist of seconds and nanos.
void SetParts(timespec parts, auto* message) {
  message->set_seconds(parts.tv_sec);
  message->set_nanos(static_cast<int32_t>(parts.tv_nsec));
}

absl::Duration DurationOf(const auto& message) {
  return absl::Seconds(message.seconds()) + absl::Nanoseconds(message.nanos());
}

// The messages of types.proto. FromProto accepts an empty batch, and leaves the arithmetic id for
// the caller to check.
absl::StatusOr<Round> FromProto(const v1::Round& message);
absl::StatusOr<std::vector<Proof>> FromProto(const v1::ProofBatch& message);
v1::Round ToProto(const Round& round, std::string_view arithmetic_id);
v1::ProofBatch ToProto(std::span<const Proof> proofs, std::string_view arithmetic_id);

// The messages TreeHead and Opening of types.proto. FromProto checks only the lengths of the
// hashes. `name` is what an error message calls the opening, such as "openings[3]".
absl::StatusOr<TreeHead> FromProto(const v1::TreeHead& message);
absl::StatusOr<Opening> FromProto(const v1::Opening& message, const std::string& name);
v1::TreeHead ToProto(const TreeHead& head);
v1::Opening ToProto(const Opening& opening);

// The messages of prover.proto. If a RoundStatus message has no `round` field, the resulting struct
// has an empty Round. FromProto does not check whether a streamed distance is a valid proof: the
// caller must do that.
absl::StatusOr<StartRequest> FromProto(const v1::StartRoundRequest& message);
absl::StatusOr<RoundStatus> FromProto(const v1::StartRoundResponse& message);
absl::StatusOr<std::optional<RoundStatus>> FromProto(const v1::StopRoundResponse& message);
absl::StatusOr<ProverStatus> FromProto(const v1::GetStatusResponse& message);
absl::StatusOr<ProofUpdate> FromProto(const v1::StreamProofsResponse& message);
v1::StartRoundRequest ToProto(const StartRequest& request);
v1::RoundStatus ToProto(const RoundStatus& status);
v1::GetStatusResponse ToProto(const ProverStatus& status);
v1::StreamProofsResponse ToProto(const ProofUpdate& update);

// The messages of the proof of memory. FromProto does not check whether a link's proofs are valid:
// the caller must do that.
absl::StatusOr<HoldRequest> FromProto(const v1::HoldMemoryRequest& message);
absl::StatusOr<HoldReply> FromProto(const v1::HoldMemoryResponse& message);
absl::StatusOr<WalkRequest> FromProto(const v1::WalkMemoryRequest& message);
absl::StatusOr<WalkReply> FromProto(const v1::WalkMemoryResponse& message);
v1::HoldMemoryRequest ToProto(const HoldRequest& request);
v1::HoldMemoryResponse ToProto(const HoldReply& reply);
v1::WalkMemoryRequest ToProto(const WalkRequest& request);
v1::WalkMemoryResponse ToProto(const WalkReply& reply);

// The messages of verifier.proto. A reply without a verdict gives the error Internal. From a
// PreloadRequest, FromProto takes only the fields of the round that determine the model.
absl::StatusOr<VerifyRequest> FromProto(const v1::VerifyRequest& message);
absl::StatusOr<Verdict> FromProto(const v1::VerifyResponse& message);
absl::StatusOr<Round> FromProto(const v1::PreloadRequest& message);
v1::VerifyRequest ToProto(const VerifyRequest& request);
v1::VerifyResponse ToProto(const Verdict& verdict);

}  // namespace spherepow
