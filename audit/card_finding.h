// These rules derive each card's result from an audit's evidence (docs/audit.md). The auditor and a
// replay both apply them, so changing a rule changes the record's format.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "audit/record.h"
#include "fleet/rate.h"

namespace spherepow::audit {

struct JudgedCard {
  CardFinding finding = {};
  // Each real card is matched with an entry of the host's claim, such as "H100". `kind` points to
  // that entry, or is null if the card matched none.
  const CardKind* kind = nullptr;
  // `reason` explains the result. It is a clause without its subject, such as "did at most 900
  // TOPS".
  std::string reason = {};
  // `follows_host` is true if the reason applies to the whole host, such as an outage.
  bool follows_host = false;
  // `excuses_total` is true if the card may be slow through no fault of the host's. When it is
  // set, a host whose total rate is too low is called `inconclusive` rather than `slow`.
  bool excuses_total = false;
  // `unproven_memory` is usually empty. If the card was asked to prove its memory and proved none,
  // this text says why.
  std::string unproven_memory = {};
};

struct JudgedCards {
  std::vector<JudgedCard> cards = {};      // One for each of the host's cards.
  std::vector<CountedCards> missing = {};  // The claimed cards that no real card was matched with.
};

// JudgeCards matches each claimed card with one of the host's real cards, and judges the real
// cards. Of all possible matchings, it picks one that makes the worst card's result as good as
// possible. `total` is the host's total rate.
JudgedCards JudgeCards(const Audit& audit, size_t host, const Finding& total);

// InTops converts a rate from nonces a second to TOPS. The returned Finding has only the rate's
// figures, and its `result` is left at the default.
Finding InTops(const Audit& audit, const fleet::ProvenRate& rate);

// WasDown returns whether the host was down at any time while its rate was being measured.
bool WasDown(const Audit& audit, size_t host);

}  // namespace spherepow::audit
