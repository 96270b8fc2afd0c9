// The checks that a replay makes on the evidence in a record (docs/epoch.md). If no real run could
// have written the record, a check returns DataLoss. The error names the first thing in the record
// that is false.
#pragma once

#include <functional>
#include <initializer_list>

#include "absl/status/statusor.h"
#include "common/protocol/verdict.h"
#include "fleet/evidence.h"
#include "fleet/signature.h"

namespace spherepow::fleet {

// A Requirement is a condition, with the message to give if the condition is false.
struct Requirement {
  bool holds;
  std::string_view otherwise;
};
// CheckAll returns OK if every requirement holds. If not, it reports the first that does not.
absl::Status CheckAll(std::initializer_list<Requirement> requirements);

// The function At prefixes a failed check's message with `place`, such as "epoch 2". It also
// changes the error code to DataLoss, unless the code is Unavailable.
absl::Status At(std::string_view place, const absl::Status& status);

// IsFreshSeed returns whether the text has the form that FreshSeed produces.
bool IsFreshSeed(std::string_view text);

// IsRecordedTime returns whether the text is a time in kTimeFormat.
bool IsRecordedTime(const std::string& text);

// CheckSignature checks that `named_signer`, from the record, is the key `signer`. It also checks
// that `signature` is that key's signature of `text`.
absl::Status CheckSignature(const PublicKey& signer, const std::string& named_signer,
                            std::string_view text, std::string_view signature);

absl::Status CheckTerms(const Terms& terms);

// CheckWindow checks that everything in the window follows from its proofs, seeds and votes. The
// terms must pass CheckTerms.
absl::Status CheckWindow(const Terms& terms, const Window& window, const PublicKey& signer);

using VerifyFunction = std::function<absl::StatusOr<Verdict>(const VerifyRequest&)>;

// CheckVerdicts runs `verify` on each sample that got a verdict, and compares the new verdict with
// the recorded one. The window must pass CheckWindow. The error is Unavailable if `verify` gives no
// verdict.
//
// A sample with more than `sample_size` proofs is checked only in part. If such a sample was judged
// honest, CheckVerdicts checks `sample_size` of its proofs, picked at random. If it was judged a
// fraud, CheckVerdicts checks the proof that was found invalid.
absl::Status CheckVerdicts(const Terms& terms, const Window& window, const VerifyFunction& verify,
                           int64_t sample_size = kMaxProofs);

}  // namespace spherepow::fleet
