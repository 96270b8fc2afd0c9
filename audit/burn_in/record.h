// A burn-in with its results, and its signed file (docs/burn-in.md). A burn-in is a row of audits,
// which are called its windows. The record has every window's figures, but the proofs of only a
// few.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/history.h"
#include "fleet/signature.h"

namespace spherepow::audit {

inline constexpr int64_t kBurnInFormat = 1;

// A window whose proofs are kept, so that a replay can check it.
struct KeptWindow {
  int64_t window = 0;  // The window's place in the host's history, from 0.
  bool drawn = false;  // Whether it was drawn at random. Otherwise it is kept because it failed.
  Audit audit = {};    // The host's extract of that window (audit/extract.h).
};

struct BurnInHost {
  std::string name;
  Result result = Result::kInconclusive;
  History history = {};
  std::vector<KeptWindow> kept = {};  // There is at least one, and it has the host's claim.
  // The warnings of the latest window. They may name other hosts, so an extract has none.
  std::vector<std::string> warnings = {};
};

struct BurnIn {
  int64_t format = kBurnInFormat;
  std::string signer = {};
  std::string version = {};  // The auditor's version of spherepow.
  double asked_seconds = 0;  // The value of --for.
  double seconds = 0;        // How long the burn-in has run.
  bool finished = false;     // Whether it ran for all of asked_seconds.
  std::vector<BurnInHost> hosts = {};
  int64_t cut_from = 0;  // If the record is an extract, the number of hosts in the whole. Else 0.
  std::vector<std::string> extracts =
      {};                      // The signature of each host's extract; none in an extract.
  std::string signature = {};  // The signature of SignedText.
};

// Returns the record's JSON without its signature. The bytes are part of the format.
std::string SignedText(const BurnIn& burn_in);
std::string RecordText(const BurnIn& burn_in);

// Returns a window's figures as the record has them.
std::string FiguresText(const WindowFigures& window);

// Whether a record's JSON is a burn-in's, and not a single audit's.
bool IsBurnIn(const Json& json);

// Reads a record's JSON. A record of the wrong form gives InvalidArgument, which names the field.
// CheckBurnIn says whether the contents are true.
absl::StatusOr<BurnIn> BurnInFromJson(const Json& json);

// These do for a burn-in what the functions in audit/extract.h do for an audit.
absl::Status SignWithExtracts(const fleet::SigningKey& key, BurnIn& burn_in);
BurnIn Extract(const BurnIn& burn_in, size_t host);

}  // namespace spherepow::audit
