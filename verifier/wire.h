// Between the messages of verifier.proto and the verifier's structs.
#pragma once

#include "absl/status/statusor.h"
#include "common/engine/engine.h"
#include "spherepow/v1/verifier.pb.h"
#include "verifier/verdict.h"

namespace spherepow {

absl::StatusOr<VerifyRequest> FromProto(const v1::VerifyRequest& message);
v1::VerifyRequest ToProto(const VerifyRequest& request);

// Internal for a reply that holds no verdict.
absl::StatusOr<Verdict> FromProto(const v1::VerifyResponse& message);
v1::VerifyResponse ToProto(const Verdict& verdict);

absl::StatusOr<ModelSpec> FromProto(const v1::PreloadRequest& message);

}  // namespace spherepow
