#include "audit/burn_in/record.h"

#include "audit/record_fields.h"

namespace spherepow::fleet {

// A kept window is a whole signed record, with a format of its own.
template <>
struct Stored<audit::Audit> {
  static JsonObject Write(const audit::Audit& audit, int64_t) { return AuditToJson(audit); }

  static absl::Status Read(const Json& json, audit::Audit& audit, int64_t) {
    if (!json.is_object()) return json.MustBe("an object");
    SP_ASSIGN_OR_RETURN(audit, audit::AuditFromJson(json));
    return absl::OkStatus();
  }
};

}  // namespace spherepow::fleet

namespace spherepow::audit {
namespace {

// Format 1 of a burn-in stores its cards and devices as this format of an audit does.
constexpr int64_t kFormatOfParts = 2;

}  // namespace

void ForEachField(fleet::Is<CardFigures> auto& figures, auto& visit) {
  visit("place", figures.device);
  ForEachField(figures.card, visit);
  visit("power_watts", figures.power_watts);
  visit("temperature_celsius", figures.temperature_celsius);
  visit("throttling", figures.throttling);
  visit("reason", figures.reason);
}

void ForEachField(fleet::Is<WindowFigures> auto& window, auto& visit) {
  visit("time", window.time);
  ForEachFieldOfFinding(window.finding, visit);
  visit("proofs", window.proofs);
  visit("seconds", window.seconds);
  visit("uptime", window.uptime);
  visit("doubt_seconds", window.doubt_seconds);
  visit("reason", window.reason);
  visit("cards", window.cards);
}

void ForEachField(fleet::Is<KeptWindow> auto& kept, auto& visit) {
  visit("window", kept.window);
  visit("drawn", kept.drawn);
  visit("audit", kept.audit);
}

void ForEachField(fleet::Is<BurnInHost> auto& host, auto& visit) {
  visit.format = kFormatOfParts;
  visit("host", host.name);
  visit("result", host.result);
  visit("warnings", host.warnings);
  visit("reported", host.history.devices);
  visit("windows", host.history.windows);
  visit("kept", host.kept);
}

void ForEachField(fleet::Is<BurnIn> auto& burn_in, auto& visit) {
  visit("signer", burn_in.signer);
  visit("version", burn_in.version);
  visit("asked_seconds", burn_in.asked_seconds);
  visit("seconds", burn_in.seconds);
  visit("finished", burn_in.finished);
  visit("burn_in", burn_in.hosts);
  visit("cut_from", burn_in.cut_from);
  visit("extracts", burn_in.extracts);
}

std::string SignedText(const BurnIn& burn_in) {
  return fleet::SignedMembers(burn_in, burn_in.format).ToString();
}

std::string RecordText(const BurnIn& burn_in) {
  return fleet::SignedMembers(burn_in, burn_in.format)
             .Add("signature", burn_in.signature)
             .ToString() +
         "\n";
}

std::string FiguresText(const WindowFigures& window) {
  return fleet::FieldsToJson(window, kFormatOfParts).ToString();
}

bool IsBurnIn(const Json& json) { return json.Find("burn_in").has_value(); }

absl::StatusOr<BurnIn> BurnInFromJson(const Json& json) {
  BurnIn burn_in;
  SP_RETURN_IF_ERROR(fleet::ReadSignedFile(json, kBurnInFormat, burn_in, burn_in.format));
  return burn_in;
}

absl::Status SignWithExtracts(const fleet::SigningKey& key, BurnIn& burn_in) {
  burn_in.extracts.resize(burn_in.hosts.size());
  for (size_t host = 0; host < burn_in.hosts.size(); ++host) {
    SP_ASSIGN_OR_RETURN(burn_in.extracts[host], key.Sign(SignedText(Extract(burn_in, host))));
  }
  SP_ASSIGN_OR_RETURN(burn_in.signature, key.Sign(SignedText(burn_in)));
  return absl::OkStatus();
}

BurnIn Extract(const BurnIn& burn_in, size_t host) {
  BurnIn extract = {.format = burn_in.format,
                    .signer = burn_in.signer,
                    .version = burn_in.version,
                    .asked_seconds = burn_in.asked_seconds,
                    .seconds = burn_in.seconds,
                    .finished = burn_in.finished,
                    .hosts = {burn_in.hosts[host]},
                    .cut_from = std::ssize(burn_in.hosts),
                    .signature = burn_in.extracts[host]};
  extract.hosts[0].warnings.clear();
  return extract;
}

}  // namespace spherepow::audit
