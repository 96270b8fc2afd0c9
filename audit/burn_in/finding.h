// These rules combine the results of a burn-in's windows into one result (docs/burn-in.md). The
// auditor and a replay both apply them, so changing a rule changes the record's format.
#pragma once

#include <cstddef>
#include <cstdint>

#include "audit/history.h"

namespace spherepow::audit {

// A window is undecided if its result is `down` or `inconclusive`.
//
// A Tally sums up all the windows of one card, or of one host.
struct Tally {
  // The result is `pass` if no window failed, few enough were undecided, and the last one passed.
  // Otherwise it is the worst result of any window.
  Result result = Result::kPass;
  size_t window = 0;      // The index of the first window that had the worst result.
  int64_t failed = 0;     // How many windows failed.
  int64_t undecided = 0;  // How many windows were undecided.
  // `lacks_last_pass` is true if the card or host would have passed, except that its last window
  // was undecided.
  bool lacks_last_pass = false;
};

// TallyOfCard sums up the windows of history.devices[device]. A window in which the host did not
// list that card counts as undecided.
Tally TallyOfCard(const History& history, size_t device);

// ResultInWindow returns the host's result in one of its windows. Usually that is the result which
// the window's audit found. But a host without a claim could lose a card and still pass that audit.
// So such a host gets `inconclusive` at best if the window lacks a card that the host listed in
// another window.
Result ResultInWindow(const History& history, const Claim& claim, const WindowFigures& window);
// The reason that is shown for such a window.
inline constexpr char kLacksCard[] = "It did not list a card that it listed in another window.";

// TallyOfHost sums up the host's windows.
Tally TallyOfHost(const History& history, const Claim& claim);

}  // namespace spherepow::audit
