// How evidence is stored in a signed file. The order of the keys is part of the format.
#pragma once

#include "common/files/round_file.h"
#include "fleet/evidence.h"
#include "fleet/signed_file.h"

namespace spherepow::fleet {

template <>
struct Stored<Outcome> : StoredByName<Outcome, OutcomeName, Outcome::kUnverified> {};

template <>
struct Stored<Profile> : StoredByName<Profile, ProfileName, Profile::kSealed> {};

template <>
struct Stored<Shape> {
  static JsonObject Write(const Shape& shape, int64_t) { return ShapeToJson(shape); }
  static absl::Status Read(const Json& json, Shape& shape, int64_t);
};

template <>
struct Stored<std::vector<Proof>> {
  static std::string Write(const std::vector<Proof>& proofs, int64_t);
  static absl::Status Read(const Json& json, std::vector<Proof>& proofs, int64_t);
};

void ForEachField(Is<Voter> auto& voter, auto& visit) {
  visit("address", voter.address);
  visit("weight", voter.weight);
}

void ForEachField(Is<Vote> auto& vote, auto& visit) {
  visit("verdict", vote.verdict);
  visit("invalid", vote.invalid);
  visit("problem", vote.problem);
  if (visit.format >= 2) visit("invalid_nonce", vote.invalid_nonce);
}

void ForEachField(Is<Entry> auto& entry, auto& visit) {
  visit("public_key", entry.public_key);
  visit("commitment", entry.commitment);
  visit("commitment_signature", entry.commitment_signature);
  visit("proofs", entry.proofs);
  if (visit.format >= 3) {
    visit("delivered", entry.delivered);
  } else {
    visit.Derived(entry.delivered, std::ssize(entry.proofs));
  }
  visit("digest", entry.digest);
  visit("repeats", entry.repeats);
  visit("dropped", entry.dropped);
  visit("seconds", entry.seconds);
  visit("problem", entry.problem);
  visit("seed", entry.seed);
  visit("sample_digest", entry.sample_digest);
  visit("votes", entry.votes);
  visit("verdict", entry.verdict);
  visit("weight", entry.weight);
  if (visit.format < 2) return;
  visit("r_target", entry.r_target);
  visit("count", entry.count);
  visit("down_seconds", entry.down_seconds);
  if (visit.format < 3) return;
  visit("late_proofs", entry.late_proofs);
  visit("doubt_seconds", entry.doubt_seconds);
  visit("prover_ids", entry.prover_ids);
}

// ForEachWindowField visits a window's fields. It calls `after_height` after block_height, so that
// a record can put fields of its own there.
void ForEachWindowField(auto& window, auto& visit, const auto& after_height) {
  visit("block_hash", window.block_hash);
  visit("block_height", window.block_height);
  after_height();
  visit("start_time", window.start_time);
  visit("start_skew_seconds", window.start_skew_seconds);
  visit("window_seconds", window.window_seconds);
  if (visit.format >= 3) {
    visit("paused_seconds", window.paused_seconds);
    visit("interrupted", window.interrupted);
  }
  visit("participants", window.entries);
}

// ForEachTerm visits the terms. It calls `after_sample` after sample_size and `after_grace` after
// grace_seconds, so that a record can put fields of its own there.
void ForEachTerm(auto& terms, auto& visit, const auto& after_sample, const auto& after_grace) {
  visit("params", terms.shape);
  visit("profile", terms.profile);
  visit("arithmetic", terms.arithmetic);
  visit("sample_size", terms.sample_size);
  after_sample();
  if (visit.format >= 2) {
    visit("seconds", terms.seconds);
    visit("grace_seconds", terms.grace_seconds);
    after_grace();
  }
  visit("verifiers", terms.verifiers);
}

}  // namespace spherepow::fleet
