// A verifier's request, its verdict, and the rules that decide the verdict (docs/security.md).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/proof_tree.h"
#include "common/protocol/proofs.h"
#include "common/protocol/round.h"

namespace spherepow {

enum class Rule {
  // Each recomputed distance must have the same bits as the claimed one, and be below r_target. If
  // even one proof fails this test, the verdict is fraud.
  kExact,
  // Gonka's test (protocol §7), made more tolerant because we round differently from Gonka's node.
  kStatistical,
};

const char* RuleName(Rule rule);
// ParseRule reads a rule's name. An unknown name is InvalidArgument, which names `field`.
absl::StatusOr<Rule> ParseRule(std::string_view field, std::string_view name);

enum class Selection {
  kSample,  // Check sample_size of the distinct proofs.
  kAll,     // Check every distinct proof.
  // Check every entry in order, repeats included. This is for a caller that has drawn its own
  // sample.
  kEveryEntry,
  // Check one opening that somebody says is invalid. The opening need not be from a sample.
  kFraudProof,
};

inline constexpr int64_t kDefaultSampleSize = 200;
// This sample size means that every proof is checked.
inline constexpr int64_t kWholeBatch = INT64_MAX;

struct VerifyRequest {
  Round round;
  std::vector<Proof> proofs;
  // The ids of the arithmetic, such as "int8-v1", as stated by the round and by the proofs. Either
  // may be empty.
  std::string round_arithmetic = {};
  std::string proofs_arithmetic = {};
  Rule rule = Rule::kExact;
  Selection selection = Selection::kSample;
  int64_t sample_size = kDefaultSampleSize;
  // The sample's seed, which the prover must not know. If the seed is empty, a fresh seed is drawn.
  std::string seed = {};
  double fraud_threshold = kDefaultFraudThreshold;
  bool want_distances = false;
  // If true, a distance that is right except that it was rounded counts as fraud. Set this flag
  // when the distances came straight from a prover, so that no tool can have rounded them.
  bool rounding_is_fraud = false;
  bool rule_is_assumed = false;  // True if the caller named no rule, and so got the exact one.
  // If `head` is set, the verifier judges `openings` instead of `proofs`. With kSample, `seed` must
  // then be given.
  std::optional<TreeHead> head = {};
  std::vector<Opening> openings = {};
};

struct InvalidProof {
  int64_t nonce = 0;
  double claimed = 0;
  double recomputed = 0;
  bool out_of_order = false;  // True if the opening puts the nonce on the wrong side of a pivot.

  friend bool operator==(const InvalidProof&, const InvalidProof&) = default;
};

// A Verdict is honest or fraud. "Could not verify" is an error status, never a Verdict.
struct Verdict {
  bool fraud = false;
  int64_t distinct = 0;
  int64_t checked = 0;
  // The invalid proofs, in the order checked: usually by nonce, but as listed for kEveryEntry.
  std::vector<InvalidProof> invalid;
  // With want_distances, this has each checked proof's true distance, in the order checked.
  std::vector<Proof> recomputed;
  std::string seed;               // The sample's seed. It is empty unless the selection is kSample.
  double probability_honest = 1;  // Under the exact rule, this is 1 or 0.
  // The root mean square of the gaps between claimed and recomputed distances, in units of σ.
  double rms_gap = 0;
  // An upper bound on the share of invalid proofs, given the sample, at 99.9% confidence.
  double largest_fake_share = 0;
  bool proves_work = false;  // True only for an honest verdict on a sample of a sealed round.
  std::optional<Opening> fraud_proof;  // The first invalid opening, if there is one.

  friend bool operator==(const Verdict&, const Verdict&) = default;
};

// CheckArithmeticIsKnown returns FailedPrecondition for an arithmetic that this version does not
// know. An empty id means this version's own arithmetic.
absl::Status CheckArithmeticIsKnown(const std::string& id);

// ValidateVerifyRequest returns InvalidArgument for a request that no verifier could judge. For
// example, the openings must be at exactly the places that the seed selects, and must lead to the
// root. For an unknown arithmetic, the error is FailedPrecondition.
absl::Status ValidateVerifyRequest(const VerifyRequest& request);

// IsValidProof returns whether the request's rule accepts a proof.
bool IsValidProof(const VerifyRequest& request, double claimed, double recomputed);

// Judge gives the verdict on the proofs in `checked`, from their `recomputed` distances. `checked`
// must not be empty. If the request has a head, `checked` must hold the proofs of the openings, in
// their order. The verdict's seed is left empty.
Verdict Judge(const VerifyRequest& request, int64_t distinct, std::span<const Proof> checked,
              std::span<const double> recomputed);

// CheckNoMistakeExplains looks for an innocent cause of a verdict of fraud. Pass it Judge's verdict
// and Judge's arguments. The function usually returns OK, and the verdict stands.
//
// There are two innocent causes. One is that a tool has rounded honest distances. The other is that
// the proofs come from Gonka's node and the caller named no rule. In both cases the function
// returns an InvalidArgument error that names the cause. Such proofs earn nothing, and convict
// nobody.
absl::Status CheckNoMistakeExplains(const VerifyRequest& request, const Verdict& verdict,
                                    std::span<const Proof> checked,
                                    std::span<const double> recomputed);

// InvalidProofsThatConvict returns how many of the verdict's invalid proofs are enough for a
// verdict of fraud.
int64_t InvalidProofsThatConvict(const VerifyRequest& request, const Verdict& verdict);

}  // namespace spherepow
