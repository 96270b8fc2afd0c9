// Reads the name of a card, with its count and its size, as sellers, schedulers and drivers spell
// it.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "audit/claim/cards.h"

namespace spherepow::audit {

// The most cards that one host can be said to have.
inline constexpr int64_t kMostClaimedCards = 1024;

struct CountedCards {
  CardKind kind;
  int64_t count = 1;

  friend bool operator==(const CountedCards&, const CountedCards&) = default;
};

// Reads a name such as "8x H100 SXM5 80GB" or "gpu:a100:4". Every word must fit one row of the
// table. The message of an InvalidArgument is a clause that says what was not understood.
absl::StatusOr<CountedCards> ReadCardName(std::string_view name);

// Whether a driver's name for a card says that it is of this kind from the table.
bool IsNameOf(const CardKind& kind, std::string_view reported_name);

// Reads the count of some cards, which is a whole number from 1 to kMostClaimedCards.
absl::StatusOr<int64_t> ReadCardCount(std::string_view digits);

}  // namespace spherepow::audit
