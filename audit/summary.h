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

// A CardNote is the explanation that is shown beside one card's figures.
struct CardNote {
  std::string reason;         // A clause without its subject, such as "did at most 900 TOPS".
  bool follows_host = false;  // Whether the reason applies to the whole host, such as an outage.
  // `least_error_rate` is set only in a burn-in. It says how sensitive the burn-in was. A card that
  // computes at least this share of its nonces wrongly would be caught with a probability of 95%.
  std::optional<double> least_error_rate = {};
};

struct HostSummary {
  // In a burn-in, each figure in `host` is the lowest from any window whose result is neither
  // `down` nor `inconclusive`.
  Host host;
  std::string reason = {};
  std::string next_step = {};  // What the user should do. It is empty if the host passed.
  std::vector<std::string> warnings = {};
  std::vector<CardNote> notes = {};        // One for each of the host's cards.
  std::vector<CountedCards> missing = {};  // The claimed cards that the host did not show.
  Result missing_result = Result::kPass;   // The result that the host gets for `missing`.
  int64_t proofs = 0;
  double seconds = 0;
  double uptime = 0;
  double doubt_seconds = 0;
  // `history` is null for a single audit. The summary does not own the history.
  const History* history = nullptr;
};

struct Summary {
  int64_t format = kAuditFormat;  // The format of the audit, or of a burn-in's windows.
  std::string signer = {};
  std::string version = {};  // The auditor's version. It is empty for a record of format 1.
  std::string time = {};     // When the first window opened, in fleet::kTimeFormat.
  double tolerance = 0;
  fleet::Terms terms = {};
  double seconds = 0;           // The length of a window in which the rate is measured.
  double memory_seconds = 0;    // The length of a memory window, or 0 if memory was not tested.
  std::string block_hash = {};  // A burn-in leaves this empty: each window has its own hash.
  std::optional<double> burn_in_seconds = {};  // How long the burn-in ran. A single audit has none.
  bool interrupted = false;
  bool standing = false;  // Whether this is the latest audit of a running standing audit.
  int64_t cut_from = 0;   // See Audit::cut_from.
  std::vector<HostSummary> hosts = {};
};

// Summarise puts an audit's results into words. The audit must pass CheckAudit.
Summary Summarise(const Audit& audit);

// ClaimedKindOf returns the claimed kind of card that `card` was matched with, or null if there is
// none. The result points into the host's claim.
const CardKind* ClaimedKindOf(const Host& host, const Card& card);

}  // namespace spherepow::audit
