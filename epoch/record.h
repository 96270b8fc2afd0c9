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
  // The signer's key, as PublicKey::Hex writes it. A record can name any key, so this proves
  // nothing by itself.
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

// These functions read a record, and check only its form. An error is InvalidArgument, and names
// the field or the line. CheckRecord checks whether the contents are true.
absl::StatusOr<Record> ReadRecord(const std::string& path);
absl::StatusOr<Record> ParseRecord(std::string bytes);

}  // namespace spherepow::epoch
