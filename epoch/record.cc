#include "epoch/record.h"

#include "common/files/text_file.h"
#include "fleet/evidence_fields.h"

namespace spherepow::epoch {

void ForEachField(fleet::Is<Epoch> auto& epoch, auto& visit) {
  fleet::ForEachWindowField(epoch, visit, [&] { visit("r_target", epoch.r_target); });
  visit("next_r_target", epoch.next_r_target);
}

void ForEachField(fleet::Is<Record> auto& record, auto& visit) {
  visit("signer", record.signer);
  fleet::ForEachTerm(
      record.terms, visit, [&] { visit("wanted_proofs", record.wanted_proofs); },
      [&] {
        if (visit.format == 2) visit.Fixed("own_targets", false);
      });
  visit("epochs", record.epochs);
}

std::string SignedText(const Record& record) {
  return fleet::SignedMembers(record, record.terms.format).ToString();
}

std::string RecordText(const Record& record) {
  return fleet::SignedMembers(record, record.terms.format)
             .Add("signature", record.signature)
             .ToString() +
         "\n";
}

std::string EpochText(const Epoch& epoch) {
  return fleet::FieldsToJson(epoch, fleet::kEvidenceFormat).ToString();
}

absl::StatusOr<Record> ParseRecord(std::string bytes) {
  SP_ASSIGN_OR_RETURN(const Json json, Json::Parse(std::move(bytes)));
  if (json.Find("evidence") || json.Find("burn_in")) {
    return absl::InvalidArgumentError("it is an audit's, which `spherepow audit --replay` checks");
  }
  Record record;
  SP_RETURN_IF_ERROR(
      fleet::ReadSignedFile(json, fleet::kEvidenceFormat, record, record.terms.format));
  if (record.terms.format > 1) return record;
  for (Epoch& epoch : record.epochs) {
    for (fleet::Entry& entry : epoch.entries) entry.r_target = epoch.r_target;
  }
  return record;
}

absl::StatusOr<Record> ReadRecord(const std::string& path) {
  return ParseFile("record", path, fleet::kMaxRecordBytes, ParseRecord);
}

}  // namespace spherepow::epoch
