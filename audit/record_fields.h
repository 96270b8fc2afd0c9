// The stored form of the structs that are in both an audit's record and a burn-in's record. The
// order of the keys is part of both formats.
#pragma once

#include "audit/record.h"
#include "fleet/signed_file.h"

namespace spherepow::fleet {

template <>
struct Stored<audit::Result>
    : StoredByName<audit::Result, audit::ResultName, audit::Result::kPass> {};

}  // namespace spherepow::fleet

namespace spherepow::audit {

// ForEachFieldOfFinding visits a finding's result and its rate.
void ForEachFieldOfFinding(auto& finding, auto& visit) {
  visit("result", finding.result);
  visit("tops", finding.tops);
  visit("tops_low", finding.tops_low);
  visit.Limit("tops_high", finding.tops_high);
}

void ForEachField(fleet::Is<ReportedDevice> auto& device, auto& visit) {
  visit("prover", device.prover);
  visit("device", device.device);
  visit("engine", device.engine);
  visit("name", device.name);
  visit("uuid", device.uuid);
  visit("memory_bytes", device.memory_bytes);
  visit("power_watts", device.power_watts);
  visit("power_limit_watts", device.power_limit_watts);
  visit("temperature_celsius", device.temperature_celsius);
  visit("throttling", device.throttling);
  if (visit.format < 2) return;
  visit("problem", device.problem);
  visit("faulty", device.faulty);
  visit("hostname", device.hostname);
  visit("version", device.version);
}

void ForEachField(fleet::Is<Card> auto& card, auto& visit) {
  visit("device", card.device);
  visit("name", card.name);
  visit("claimed_as", card.finding.claimed_as);
  ForEachFieldOfFinding(card.finding, visit);
  visit("memory_bytes", card.finding.memory_bytes);
  visit("memory_bytes_low", card.finding.memory_bytes_low);
  visit("bandwidth", card.finding.bandwidth);
  visit("bandwidth_low", card.finding.bandwidth_low);
  visit.Limit("bandwidth_high", card.finding.bandwidth_high);
  visit("proofs", card.proofs);
  visit("late_proofs", card.late_proofs);
  visit("sent_false_proof", card.sent_false_proof);
}

// AuditToJson returns the whole record, with its signature.
JsonObject AuditToJson(const Audit& audit);

}  // namespace spherepow::audit
