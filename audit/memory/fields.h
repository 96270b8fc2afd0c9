// How the evidence of the proof of memory is stored in a record. The order of the keys is part of
// the format.
#pragma once

#include "audit/memory/evidence.h"
#include "fleet/evidence_fields.h"

namespace spherepow::audit {

const char* ObstacleName(Obstacle obstacle);

void ForEachField(fleet::Is<DataSet> auto& set, auto& visit) {
  visit("items", set.items);
  visit("quota", set.quota);
  visit("obstacle", set.obstacle);
  visit("problem", set.problem);
  visit("busy_seconds", set.busy_seconds);
  visit("late_proofs", set.late_proofs);
  visit("false_link", set.false_link);
  visit("false_nonce", set.false_nonce);
}

void ForEachField(fleet::Is<Chain> auto& chain, auto& visit) {
  visit("host", chain.host);
  visit("first_card", chain.first_card);
  visit("data_seed", chain.data_seed);
  visit("chain_seed", chain.chain_seed);
  visit("ready", chain.ready);
  visit("ready_seconds", chain.ready_seconds);
  visit("data_sets", chain.data_sets);
  visit("links", chain.links);
  visit("seconds", chain.seconds);
  visit("doubt_seconds", chain.doubt_seconds);
  visit("down", chain.down);
  visit("problem", chain.problem);
  visit("verdict", chain.verdict);
}

void ForEachField(fleet::Is<MemoryWindow> auto& window, auto& visit) {
  visit("seconds", window.seconds);
  visit("paused_seconds", window.paused_seconds);
  visit("interrupted", window.interrupted);
  visit("chains", window.chains);
}

}  // namespace spherepow::audit

namespace spherepow::fleet {

template <>
struct Stored<Obstacle> : StoredByName<Obstacle, audit::ObstacleName, Obstacle::kOther> {};

// Each link is stored as one string in base64. The decoded bytes have one part for each card. A
// part begins with the number of proofs (2 bytes). Each proof follows, as its nonce (3 bytes) and
// its digest (8 bytes). All numbers are little-endian.
template <>
struct Stored<std::vector<memory::Link>> {
  static std::vector<std::string> Write(const std::vector<memory::Link>& links, int64_t);
  static absl::Status Read(const Json& json, std::vector<memory::Link>& links, int64_t);
};

template <>
struct Stored<audit::MemoryWindow> {
  static JsonObject Write(const audit::MemoryWindow& window, int64_t format);
  static absl::Status Read(const Json& json, audit::MemoryWindow& window, int64_t format);
};

}  // namespace spherepow::fleet
