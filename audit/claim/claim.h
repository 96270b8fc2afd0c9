// What a host is said to have, and the grammar of such claims (docs/audit.md).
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
  std::string text = {};  // As it was given. Empty: nothing is claimed.
  double tops = 0;        // The host's total rate: its bare rates, and its cards' marks for a pass.
  double slow_tops = 0;   // The same with its cards' marks for slow.
  bool estimated = false;                // Whether it names a card that we have not measured.
  std::vector<CountedCards> cards = {};  // Each kind once. A bare rate names no card.

  int64_t card_count() const;
  bool names_memory() const;  // Whether one of its cards has a size or a bandwidth.

  friend bool operator==(const Claim&, const Claim&) = default;
};

// Reads one part, or several with "+" or "," between them. A part names cards ("8xH100"), describes
// them ("2x(1300TOPS,80GB,2500GB/s)"), or is a bare rate ("1400TOPS"). InvalidArgument names
// `field`, and says what was not understood.
absl::StatusOr<Claim> ParseClaim(std::string_view field, std::string_view text);

// What a record's claim meant under that record's version of the table. Empty text claims nothing.
// The result is empty if that version refuses the text, or if there is no such version.
std::optional<Claim> ReadRecordedClaim(int64_t card_table, std::string_view text);

}  // namespace spherepow::audit
