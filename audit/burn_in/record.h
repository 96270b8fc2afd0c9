// The results of a burn-in, and the signed file (the record) that stores them (docs/burn-in.md). A
// burn-in is a series of audits, which are called its windows. The record has the figures of every
// window, but the proofs of only a few.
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

// A KeptWindow is a window whose proofs are kept, so that a replay can check it.
struct KeptWindow {
  int64_t window = 0;  // The window's index in the host's history, from 0.
  bool drawn = false;  // True if the window was drawn at random, false if it is kept for a failure.
  Audit audit = {};    // The host's extract of that window (audit/extract.h).
};

struct BurnInHost {
  std::string name;
  Result result = Result::kInconclusive;
  History history = {};
  // A host has at least one kept window. The host's claim is stored only in its kept windows.
  std::vector<KeptWindow> kept = {};
  // `warnings` holds the first warning of each kind, from all the windows. A warning may name other
  // hosts, so an extract has no warnings.
  std::vector<std::string> warnings = {};
};

struct BurnIn {
  int64_t format = kBurnInFormat;
  std::string signer = {};
  std::string version = {};  // The auditor's version of spherepow.
  double asked_seconds = 0;  // The value of --for.
  double seconds = 0;        // How long the burn-in has run, without times when it was suspended.
  bool finished = false;     // Whether the burn-in ran for all of asked_seconds.
  std::vector<BurnInHost> hosts = {};
  // `cut_from` is 0 in a whole record. In an extract, it is the number of hosts that the whole
  // record has.
  int64_t cut_from = 0;
  // `extracts` has the signature of each host's extract. It is empty in an extract.
  std::vector<std::string> extracts = {};
  std::string signature = {};  // The signature of SignedText.
};

// SignedText returns the text that is signed: the record's JSON without its signature. Its exact
// bytes are part of the format.
std::string SignedText(const BurnIn& burn_in);
// RecordText returns the contents of the record's file, with the signature.
std::string RecordText(const BurnIn& burn_in);

// FiguresText returns a window's figures as JSON, exactly as the record stores them.
std::string FiguresText(const WindowFigures& window);

// IsBurnIn returns true for the record of a burn-in, and false for the record of a single audit.
bool IsBurnIn(const Json& json);

// BurnInFromJson reads a record's JSON. A malformed record gives InvalidArgument, which names the
// field. Call CheckBurnIn to learn whether the contents are true.
absl::StatusOr<BurnIn> BurnInFromJson(const Json& json);

// SignWithExtracts signs the burn-in, and each host's extract of it (see audit/extract.h).
absl::Status SignWithExtracts(const fleet::SigningKey& key, BurnIn& burn_in);
// Extract returns a signed burn-in that has only burn_in.hosts[host]. `burn_in` must be a whole,
// signed record.
BurnIn Extract(const BurnIn& burn_in, size_t host);

}  // namespace spherepow::audit
