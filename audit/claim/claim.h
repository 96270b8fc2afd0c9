// A claim says what hardware a host should have. This file reads claims (docs/audit.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/claim/card_name.h"

namespace spherepow::audit {

struct Claim {
  std::string text = {};  // The claim as the user gave it. It is empty if nothing is claimed.
  // `tops` is the host's total claimed rate. It is the sum of the claimed cards' `pass` marks (see
  // Marks in cards.h). A claim may also have a bare rate, such as "1400TOPS", which names no card.
  // Bare rates are added to the sum too.
  double tops = 0;
  // `slow_tops` is the same sum, but with each card's `slow` mark.
  double slow_tops = 0;
  bool estimated = false;  // Whether the claim names a card that we have not measured.
  // `cards` lists each kind of card once. A bare rate adds nothing to it.
  std::vector<CountedCards> cards = {};

  int64_t card_count() const;
  bool names_memory() const;  // Whether a claimed card has a memory size or a bandwidth.

  friend bool operator==(const Claim&, const Claim&) = default;
};

// ParseClaim reads a claim of one or more parts, joined by "+" or ",". A part names cards
// ("8xH100"), describes them ("2x(1300TOPS,80GB,2500GB/s)"), or is a bare rate ("1400TOPS"). A bad
// claim gives InvalidArgument, which names `field` and says what was not understood.
absl::StatusOr<Claim> ParseClaim(std::string_view field, std::string_view text);

// ReadRecordedClaim reads a claim that a record stores. `card_table` says which version of the
// table of cards to use. Empty text gives a Claim that claims nothing. The result is nullopt if
// that version refuses the text, or if there is no such version.
std::optional<Claim> ReadRecordedClaim(int64_t card_table, std::string_view text);

}  // namespace spherepow::audit
