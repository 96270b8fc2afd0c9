#include "audit/record.h"

#include "audit/memory/fields.h"
#include "audit/record_fields.h"
#include "fleet/evidence_fields.h"

namespace spherepow::fleet {

template <>
struct Stored<audit::Evidence> {
  static JsonObject Write(const audit::Evidence& evidence, int64_t) {
    return SignedMembers(evidence, evidence.terms.format).Add("signature", evidence.signature);
  }

  static absl::Status Read(const Json& json, audit::Evidence& evidence, int64_t) {
    return ReadSignedFile(json, kEvidenceFormat, evidence, evidence.terms.format);
  }
};

// Evidence of format 2 also has an epoch's fields, with fixed values.
void ForEachField(Is<Window> auto& window, auto& visit) {
  ForEachWindowField(window, visit, [&] {
    if (visit.format == 2) visit.Fixed("r_target", 2.0);
  });
  if (visit.format == 2) visit.Fixed("next_r_target", 2.0);
}

}  // namespace spherepow::fleet

namespace spherepow::audit {

using fleet::Is;

void ForEachField(Is<Evidence> auto& evidence, auto& visit) {
  visit("signer", evidence.signer);
  fleet::ForEachTerm(
      evidence.terms, visit,
      [&] {
        if (visit.format == 2) visit.Fixed("wanted_proofs", int64_t{0});
      },
      [&] {
        if (visit.format == 2) visit.Fixed("own_targets", true);
      });
  visit("epochs", evidence.windows);
}

void ForEachField(Is<ExtractSignatures> auto& extract, auto& visit) {
  visit("evidence_signature", extract.evidence_signature);
  visit("signature", extract.signature);
}

void ForEachFieldButCards(auto& host, auto& visit) {
  visit("host", host.name);
  visit("claim", host.claim.text);
  visit("claimed_tops", host.claim.tops);
  visit("claim_is_estimate", host.claim.estimated);
  ForEachFieldOfFinding(host.finding, visit);
  visit("reported", host.devices);
  if (visit.format < 2) return;
  visit("ready_seconds", host.ready_seconds);
  visit("unusable_gpus", host.unusable_gpus);
  visit("silent_provers", host.silent_provers);
}

void ForEachField(Is<Host> auto& host, auto& visit) {
  ForEachFieldButCards(host, visit);
  if (visit.format >= 2) visit("cards", host.cards);
}

void ForEachField(Is<Audit> auto& audit, auto& visit) {
  visit("signer", audit.signer);
  visit("tolerance", audit.tolerance);
  visit("hosts", audit.hosts);
  visit("evidence", audit.evidence);
  if (visit.format < 2) return visit.Derived(audit.card_table, 1);
  visit("version", audit.version);
  visit("card_table", audit.card_table);
  visit("standing", audit.standing);
  visit("burn_in_windows", audit.burn_in_windows);
  visit("memory", audit.memory);
  visit("cut_from", audit.cut_from);
  visit("extracts", audit.extracts);
}

const char* ResultName(Result result) {
  constexpr const char* kNames[] = {"fraud", "short",        "faulty", "slow",
                                    "down",  "inconclusive", "pass"};
  return kNames[static_cast<int>(result)];
}

JsonObject HostToJson(const Host& host, int64_t format) {
  fleet::FieldWriter writer = {format};
  ForEachFieldButCards(host, writer);
  return std::move(writer.json);
}

JsonObject CardToJson(const Card& card) { return fleet::FieldsToJson(card, kAuditFormat); }

std::string SignedText(const Audit& audit) {
  return fleet::SignedMembers(audit, audit.format).ToString();
}

std::string SignedText(const Evidence& evidence) {
  return fleet::SignedMembers(evidence, evidence.terms.format).ToString();
}

JsonObject AuditToJson(const Audit& audit) {
  JsonObject json = fleet::SignedMembers(audit, audit.format);
  json.Add("signature", audit.signature);
  return json;
}

std::string RecordText(const Audit& audit) { return AuditToJson(audit).ToString() + "\n"; }

absl::StatusOr<Audit> AuditFromJson(const Json& json) {
  if (json.Find("epochs")) {
    return absl::InvalidArgumentError(
        "it is one of epochs, which `spherepow epoch --replay` checks");
  }
  Audit audit;
  SP_RETURN_IF_ERROR(fleet::ReadSignedFile(json, kAuditFormat, audit, audit.format));
  if (audit.card_table > kCardTable) {
    return OutOfRange("card_table", audit.card_table, "one that this version of spherepow knows");
  }
  // A record holds a claim's text, and its cards follow from that.
  for (Host& host : audit.hosts) {
    Claim read = ReadRecordedClaim(audit.card_table, host.claim.text).value_or(Claim());
    host.claim.slow_tops = read.slow_tops;
    host.claim.cards = std::move(read.cards);
  }
  return audit;
}

absl::StatusOr<Audit> ParseAudit(std::string bytes) {
  SP_ASSIGN_OR_RETURN(const Json json, Json::Parse(std::move(bytes)));
  return AuditFromJson(json);
}

}  // namespace spherepow::audit
