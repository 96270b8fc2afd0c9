// The Merkle tree that lets a participant commit to all of a round's proofs with just a root and a
// count (protocol §12).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/protocol/round.h"
#include "common/protocol/sha256.h"

namespace spherepow {

// The most openings in one file or request. That many fit in a verifier's messages, however large
// the tree is.
inline constexpr int64_t kMaxOpenings = 10'000;

// A TreeHead is what a participant puts on the chain.
struct TreeHead {
  Digest root = {};
  // The number of proofs that the participant claims. It is not trusted, and may be anything up to
  // 2^63 − 1.
  int64_t count = 0;

  friend bool operator==(const TreeHead&, const TreeHead&) = default;
};

// A PathStep is one node on the way from a proof to the root.
struct PathStep {
  int64_t pivot = 0;  // The first nonce under the node's right child.
  Digest hash = {};   // The hash of the child that the path does not go through.

  friend bool operator==(const PathStep&, const PathStep&) = default;
};

// An Opening holds the proof at one place of a tree, and the path that ties it to the root.
struct Opening {
  int64_t index = 0;
  Proof proof;
  std::vector<PathStep> path = {};  // The steps go from the leaf up to the root.

  friend bool operator==(const Opening&, const Opening&) = default;
};

// CheckRoundHasTrees returns OK for a sealed round. For any other round it returns InvalidArgument,
// since such a round's proofs do not prove that the model was run.
absl::Status CheckRoundHasTrees(const Round& round);

// LeavesOf returns a tree's leaves: the proofs sorted by nonce, without repeats. It returns
// InvalidArgument if the round is not sealed, or if a proof is plainly invalid, such as one whose
// nonce is negative or whose distance is not below r_target. It does not run the model.
absl::StatusOr<std::vector<Proof>> LeavesOf(const Round& round, std::span<const Proof> proofs);

// CommitTo computes the tree's head, and OpenPlaces computes the openings at `places`. Both hash
// `leaves` without checking them, in linear time. `places` must be in ascending order, and below
// the number of leaves.
TreeHead CommitTo(const Round& round, std::span<const Proof> leaves);
std::vector<Opening> OpenPlaces(std::span<const Proof> leaves, std::span<const int64_t> places);

// DrawPlaces returns the `sample_size` places that `seed` selects, in ascending order. If the tree
// has no more places than that, it returns them all. Each place costs one hash. A bad seed or size
// is InvalidArgument, and so is a sample of more than kMaxOpenings places.
absl::StatusOr<std::vector<int64_t>> DrawPlaces(const TreeHead& head, std::string_view seed,
                                                int64_t sample_size);

// CheckLeadsToRoot checks that the opening's numbers are in range, and that its path leads to the
// root. An error is InvalidArgument. Its message calls the opening `name`, such as "openings[3]".
absl::Status CheckLeadsToRoot(const Round& round, const TreeHead& head, const Opening& opening,
                              const std::string& name);

// IsInOrder returns whether the nonce is on the correct side of every pivot in its path. Under one
// root, a nonce can be in order at only one place, so IsInOrder catches a nonce that was committed
// twice. The opening must lead to the root of a tree of `count` proofs.
bool IsInOrder(const Opening& opening, int64_t count);

}  // namespace spherepow
