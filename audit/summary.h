// What an audit or a burn-in has found, ready to be shown. The table, the JSON and the report are
// all made from a Summary. All its reasons, warnings and next steps are safe to print.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "audit/history.h"
#include "audit/record.h"

namespace spherepow::audit {

// What is said of one card, beside its figures.
struct CardNote {
  std::string reason;         // A clause without its subject, such as "did at most 900 TOPS".
  bool follows_host = false;  // Whether the reason is only what befell the whole host.
  // In a burn-in, the smallest share of wrong nonces that is caught 95 times in 100.
  std::optional<double> least_error_rate = {};
};

struct HostSummary {
  Host host;  // In a burn-in, each figure is the lowest of any window that was decided.
  std::string reason = {};
  std::string next_step = {};  // What the user should do about the result. Empty after a pass.
  std::vector<std::string> warnings = {};
  std::vector<CardNote> notes = {};        // One for each of the host's cards.
  std::vector<CountedCards> missing = {};  // The claimed cards that the host did not show.
  Result missing_result = Result::kPass;
  int64_t proofs = 0;
  double seconds = 0;
  double uptime = 0;
  double doubt_seconds = 0;
  const History* history = nullptr;  // Null for a single audit. The summary does not own it.
};

struct Summary {
  int64_t format = kAuditFormat;  // The format of the audit, or of a burn-in's windows.
  std::string signer = {};
  std::string version = {};  // Empty for a record of format 1.
  std::string time = {};     // When the first window opened, in fleet::kTimeFormat.
  double tolerance = 0;
  fleet::Terms terms = {};
  double seconds = 0;           // The length of a window of the forward pass.
  double memory_seconds = 0;    // The length of a memory window, or 0 if no card walked.
  std::string block_hash = {};  // Empty for a burn-in, which has one for each window.
  std::optional<double> burn_in_seconds = {};  // How long the burn-in ran, if it is one.
  bool interrupted = false;
  int64_t cut_from = 0;  // See Audit.
  std::vector<HostSummary> hosts = {};
};

// The audit must pass CheckAudit.
Summary Summarise(const Audit& audit);

// Returns the kind of card, in the host's claim, whose bars a card was held to. It is null if the
// card had no bars.
const CardKind* ClaimedKindOf(const Host& host, const Card& card);

}  // namespace spherepow::audit
