// The evidence of a window: each participant's proofs, and the verifiers' votes on them. The
// records of epochs and of audits both hold this evidence (docs/epoch.md).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/arithmetic/id.h"
#include "common/protocol/round.h"
#include "common/protocol/verdict.h"

namespace spherepow::fleet {

// New evidence is written in this format. Every earlier format can still be read.
inline constexpr int64_t kEvidenceFormat = 3;

// The largest weight that a verifier may have. The limit ensures that twice the sum of all
// verifiers' weights fits in an int64_t.
inline constexpr int64_t kMaxVerifierWeight = 1'000'000'000'000;

// A record writes times in this format, in UTC.
inline constexpr char kTimeFormat[] = "%Y-%m-%dT%H:%M:%E3SZ";

enum class Outcome {
  kNone,  // A participant has no proofs, or a verifier's vote was not needed.
  kHonest,
  kFraud,
  kUnverified,
};

const char* OutcomeName(Outcome outcome);

// A Voter is a verifier with the weight of its vote.
struct Voter {
  std::string address;
  int64_t weight = 1;
  // How many samples this verifier is sent at a time. The default is enough to keep one verifier
  // process busy, and far too few to fill that process's queue.
  int64_t calls = 4;
};

// The Terms are the settings that all windows of a record share.
struct Terms {
  Shape shape;
  Profile profile = Profile::kSealed;
  std::string arithmetic = kArithmeticId;
  int64_t sample_size = kDefaultSampleSize;
  double seconds = 0;  // The longest that a window stays open. Not stored in format 1.
  // Proofs may still arrive for this long after the window has closed. Not stored in format 1.
  double grace_seconds = 0;
  std::vector<Voter> verifiers = {};
  int64_t format = kEvidenceFormat;
};

struct Vote {
  Outcome verdict = Outcome::kNone;
  int64_t invalid = 0;         // How many proofs of the sample are invalid.
  std::string problem = {};    // Why the verifier could not verify. Safe to print.
  int64_t invalid_nonce = -1;  // The first invalid proof's nonce. Not stored in format 1.
};

// An Entry is one participant's part in one window. Hashes and signatures are in hexadecimal.
struct Entry {
  // These members are known before the window opens.
  std::string public_key;
  double r_target = 0;
  // `count` is how many nonces the participant's provers are given in all. 0 means that they search
  // for the whole window.
  int64_t count = 0;
  std::string commitment = {};  // The hash of `seed`, which later draws the sample.
  std::string commitment_signature = {};

  // These members are known when the window has closed.
  //
  // `proofs` is sorted by nonce, with each nonce once. It usually holds every proof that counted.
  // If the participant sent a very large number of proofs and was judged a fraud, `proofs` holds
  // only the sample (see KeepsOnlyItsSample).
  std::vector<Proof> proofs = {};
  int64_t delivered = 0;  // How many proofs counted. `digest` is the hash of these proofs.
  std::string digest = {};
  int64_t repeats = 0;      // How many proofs were sent a second time.
  int64_t dropped = 0;      // How many proofs were refused (see ProofFilter).
  double seconds = 0;       // The time that the participant had for its work, on our clock.
  double down_seconds = 0;  // The total downtime of the prover that was down longest.
  // The first trouble with any of the participant's provers. Safe to print.
  std::string problem = {};
  // The next three members are not stored in formats 1 and 2. `late_proofs` and `doubt_seconds`
  // serve only to raise the upper end of the proven rate's 95% interval (rate.h).
  //
  // `late_proofs` counts the proofs that came after the grace period. The count also includes an
  // estimate of the proofs that were lost when the provers were stopped.
  int64_t late_proofs = 0;
  // `doubt_seconds` is how long we may have missed a prover's work (attendance.h). With several
  // provers, it is the longest such time.
  double doubt_seconds = 0;
  std::vector<std::string> prover_ids = {};  // The ids that the participant's provers reported.

  // These members are known after the verifiers have voted.
  std::string seed = {};
  std::string sample_digest = {};
  // `votes` has one vote for each of Terms::verifiers. It is empty if there are no proofs.
  std::vector<Vote> votes = {};
  Outcome verdict = Outcome::kNone;
  int64_t weight = 0;  // The number of proofs if the verdict is honest, and otherwise 0.
};

// A Window is the time in which a whole fleet works on one block hash.
struct Window {
  std::string block_hash;
  int64_t block_height = 0;
  std::vector<Entry> entries = {};  // One for each participant, in the fleet's order.
  std::string start_time = {};
  // `start_skew_seconds` is how much later the last prover accepted the round than the first did.
  double start_skew_seconds = 0;
  double window_seconds = 0;  // How long the window was open.
  // Formats 1 and 2 lack the remaining members.
  double paused_seconds = 0;  // How long this process was paused, as on a laptop that slept.
  bool interrupted = false;   // Whether the user ended the window early, after window_seconds.
};

// LengthOf returns how long a participant has for its work. A participant with an Entry::count may
// finish sooner.
inline double LengthOf(const Terms& terms, const Window& window) {
  return window.interrupted ? window.window_seconds : terms.seconds;
}

// PackProofs writes each proof as 16 bytes: the nonce, then the distance's bits, both
// little-endian.
std::string PackProofs(std::span<const Proof> proofs);

}  // namespace spherepow::fleet
