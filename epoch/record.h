// The record of a run of epochs, and the file that stores it (docs/epoch.md).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fleet/evidence.h"

namespace spherepow::epoch {

// An Epoch is a window in which all participants have the same threshold, `r_target`.
struct Epoch : fleet::Window {
  double r_target = 0;
  double next_r_target = 0;
};

struct Record {
  // The signer's key, as PublicKey::Hex writes it. Anyone can write any key here, so this field
  // alone does not prove who signed the record.
  std::string signer;
  fleet::Terms terms;
  // How many proofs an epoch should have. With 0, r_target never changes.
  int64_t wanted_proofs = 0;
  std::vector<Epoch> epochs = {};
  std::string signature = {};  // The signature of SignedText.
};

// SignedText returns the record's JSON without its signature. The exact bytes of this text are part
// of the file format.
std::string SignedText(const Record& record);
std::string RecordText(const Record& record);

// EpochText returns the text that one epoch adds to the record.
std::string EpochText(const Epoch& epoch);

// These functions read a record. A malformed record gives InvalidArgument, which names the field or
// the line. To find out whether the record's contents are true, call CheckRecord (rules.h).
absl::StatusOr<Record> ReadRecord(const std::string& path);
absl::StatusOr<Record> ParseRecord(std::string bytes);

}  // namespace spherepow::epoch
