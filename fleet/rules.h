// These rules derive a window's commitments, samples, verdicts and weights (docs/epoch.md). A run
// and a replay both apply these rules, so changing a rule changes the record's format. An entry is
// one participant's part in one window.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "fleet/evidence.h"

namespace spherepow::fleet {

Round RoundOf(const Terms& terms, const Window& window, const Entry& entry);

// CommitmentTo returns the seed's SHA-256 hash, in hexadecimal.
std::string CommitmentTo(const std::string& seed);

// CommitmentStatement returns the message that is signed to tie an entry's commitment to its
// participant and window.
std::string CommitmentStatement(const Window& window, const Entry& entry);

// IsAdmissible returns whether a proof's nonce and distance are in range. A proof that is not
// admissible is dropped before the proofs are counted.
bool IsAdmissible(const Proof& proof, double r_target);

std::string DigestOf(std::span<const Proof> proofs);

// SampleRequest draws the sample with the entry's seed, and returns a request to verify all of that
// sample.
VerifyRequest SampleRequest(const Terms& terms, const Window& window, const Entry& entry);

// Majority returns the verdict that has more than half of all the verifiers' weight. If no verdict
// has that much, it returns kUnverified. `votes` must have one vote for each verifier, or be empty,
// which gives kNone.
Outcome Majority(std::span<const Vote> votes, std::span<const Voter> verifiers);

// KeepsOnlyItsSample is true for a participant that sent a very large number of proofs and was
// judged a fraud. The record then keeps only that participant's sample, so that fake proofs cannot
// fill the record. The price is that a replay cannot check that sample against Entry::digest, the
// hash of all the proofs. KeepsOnlyItsSample is always false for records of formats 1 and 2.
bool KeepsOnlyItsSample(const Terms& terms, const Entry& entry);

// WeightOf returns the number of the entry's proofs if its verdict is honest, and otherwise 0.
int64_t WeightOf(const Entry& entry);

// A Duplicate is a value that should be unique but appears more than once, such as a prover's id or
// a GPU's UUID. The values come in lists, such as one list for each host.
struct Duplicate {
  std::string value;
  // `other` is the index of a list in which the value appears again. That is usually a different
  // list. It is the same list only if no different list has the value.
  size_t other = 0;
};
// FindDuplicates returns the duplicates in each list of `values`. It ignores empty strings.
std::vector<std::vector<Duplicate>> FindDuplicates(
    std::span<const std::vector<std::string>> values);

// SharedProverIds runs FindDuplicates on the prover ids of each entry.
std::vector<std::vector<Duplicate>> SharedProverIds(const Window& window);

}  // namespace spherepow::fleet
