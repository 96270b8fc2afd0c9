// These functions handle the JSON files of rounds, proofs and openings. The command line and the
// library both use them.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "common/files/json_writer.h"
#include "common/files/openings_file.h"
#include "common/files/proofs_file.h"
#include "common/files/round_file.h"
#include "common/protocol/verdict.h"

namespace spherepow {

// This FillRequest copies a round file and a proofs file into `request`. It returns InvalidArgument
// if the two files belong to different rounds.
absl::Status FillRequest(const RoundFile& round, ProofsFile proofs, VerifyRequest& request);

// This FillRequest takes openings. `head` is the root and count that the participant put on the
// chain. The result is InvalidArgument if the openings name a different head.
absl::Status FillRequest(const RoundFile& round, const TreeHead& head, OpeningsFile openings,
                         VerifyRequest& request);

// This FillRequest takes a proof of fraud. `head` is the root and count on the chain, and may be
// left empty.
absl::Status FillRequest(FraudProofFile proof, const std::optional<TreeHead>& head,
                         VerifyRequest& request);

// CommitFile gives the root and count of a proofs file, and OpenFile gives the openings that `seed`
// selects. Both return InvalidArgument for proofs of another round. They also refuse proofs that
// are so plainly invalid that the model need not be run to tell.
absl::StatusOr<TreeHead> CommitFile(const RoundFile& round, const ProofsFile& proofs);
absl::StatusOr<OpeningsFile> OpenFile(const RoundFile& round, const ProofsFile& proofs,
                                      const std::string& seed, int64_t sample_size);

// IsBadOpenings returns true if an error is about the head or the openings, and so is the
// participant's fault. Any other refusal is the validator's own mistake, and must cost the
// participant nothing.
bool IsBadOpenings(const absl::Status& status);

// ParseParticipantsOpenings parses an openings file. Every error that it returns counts as the
// participant's fault, so IsBadOpenings is true for that error.
absl::StatusOr<OpeningsFile> ParseParticipantsOpenings(std::string bytes);

JsonObject VerdictToJson(const VerifyRequest& request, const Verdict& verdict);

// FraudProofToJson gives the contents of the file for a proof of fraud. `verdict` must have a
// fraud_proof.
JsonObject FraudProofToJson(const VerifyRequest& request, const Verdict& verdict);

}  // namespace spherepow
