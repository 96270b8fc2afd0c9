// From the windows of a burn-in to its results (docs/burn-in.md). The auditor decides by these
// rules and a replay checks by them, so their results are part of the record's format.
#pragma once

#include <cstddef>
#include <cstdint>

#include "audit/history.h"

namespace spherepow::audit {

// Undecided windows decide a result only if they are more than this share of all windows.
inline constexpr double kMostUndecidedShare = 0.05;

// What all the windows of one card, or of one host, add up to.
struct Tally {
  // The worst failure, if any window failed. Otherwise `pass`, unless too many were undecided.
  Result result = Result::kPass;
  size_t window = 0;  // The first window that had this result.
  int64_t failed = 0;
  int64_t undecided = 0;  // The windows that were `down` or `inconclusive`.
};

// A window in which the host did not list the card is undecided for that card.
Tally TallyOfCard(const History& history, size_t device);

// Without a claim nothing says how many cards a host must have. So a window that lacks a card which
// another window had is undecided.
Tally TallyOfHost(const History& history, const Claim& claim);

}  // namespace spherepow::audit
