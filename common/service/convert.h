// Between the messages of types.proto and the protocol's structs.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"

namespace spherepow {
namespace v1 {
class ProofBatch;
class Round;
}  // namespace v1

// A valid round, or InvalidArgument naming the field. The arithmetic id is the caller's to judge.
absl::StatusOr<Round> FromProto(const v1::Round& message);
v1::Round ToProto(const Round& round, std::string_view arithmetic_id);

// Refuses what PairProofs does. An empty batch passes.
absl::StatusOr<std::vector<Proof>> FromProto(const v1::ProofBatch& message);
v1::ProofBatch ToProto(std::span<const Proof> proofs, std::string_view arithmetic_id);

}  // namespace spherepow
