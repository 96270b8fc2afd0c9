// Repeats every check of the evidence in a record (docs/epoch.md). Each check returns DataLoss if
// no run could have written the record, and names the first false thing.
#pragma once

#include <functional>
#include <initializer_list>

#include "absl/status/statusor.h"
#include "common/protocol/verdict.h"
#include "fleet/evidence.h"
#include "fleet/signature.h"

namespace spherepow::fleet {

struct Requirement {
  bool holds;
  std::string_view otherwise;
};
absl::Status CheckAll(std::initializer_list<Requirement> requirements);

// Puts a place such as "epoch 2" before a failed check's message. Any failure but Unavailable
// becomes DataLoss.
absl::Status At(std::string_view place, const absl::Status& status);

// Whether FreshSeed could have given the text.
bool IsFreshSeed(std::string_view text);

// Whether the text is a time in kTimeFormat.
bool IsRecordedTime(const std::string& text);

// Checks that a record names `signer`, and has that signer's signature of `text`.
absl::Status CheckSignature(const PublicKey& signer, const std::string& named_signer,
                            std::string_view text, std::string_view signature);

absl::Status CheckTerms(const Terms& terms);

// Checks that all in the window follows from its proofs, seeds and votes. The terms must pass
// CheckTerms.
absl::Status CheckWindow(const Terms& terms, const Window& window, const PublicKey& signer);

using VerifyFunction = std::function<absl::StatusOr<Verdict>(const VerifyRequest&)>;

// Verifies again each sample that got a verdict, in a window that passes CheckWindow. Unavailable
// if `verify` gives no verdict. Of a sample larger than `sample_size` it takes so many proofs at
// random, or the proof that was found invalid.
absl::Status CheckVerdicts(const Terms& terms, const Window& window, const VerifyFunction& verify,
                           int64_t sample_size = kMaxProofs);

}  // namespace spherepow::fleet
