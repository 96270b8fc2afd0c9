// What `spherepow audit --cards` prints: the table of cards, or how a claim is read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/claim/claim.h"
#include "common/files/json_writer.h"

namespace spherepow::audit {

struct CardList {
  std::vector<JsonObject> lines;  // One for each kind of card, and one for a claim's bare rate.
  std::string text;               // The same for a terminal.
};

// Lists the cards of the claim, or else the whole table.
CardList ListCards(const std::optional<Claim>& claim, size_t width);

}  // namespace spherepow::audit
