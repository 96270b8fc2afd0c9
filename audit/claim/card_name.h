// These functions read the name of a card, with its count and its memory size. They accept names as
// sellers, job schedulers and GPU drivers write them.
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

// ReadCardName reads a name such as "8x H100 SXM5 80GB" or "gpu:a100:4". All the words of the name
// must fit the same row of the table of cards. If they do not, the function returns InvalidArgument
// with a clause that says what was not understood.
absl::StatusOr<CountedCards> ReadCardName(std::string_view name);

// IsNameOf returns whether `reported_name`, a driver's name for a card, names this kind of card.
// `kind` must be a row of the table of cards (cards.h).
bool IsNameOf(const CardKind& kind, std::string_view reported_name);

// ReadCardCount reads a number of cards, which must be a whole number from 1 to kMostClaimedCards.
absl::StatusOr<int64_t> ReadCardCount(std::string_view digits);

}  // namespace spherepow::audit
