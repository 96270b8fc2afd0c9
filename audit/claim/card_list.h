// What `spherepow audit --cards` prints: the table of known kinds of card, or the cards that a
// given claim names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/claim/claim.h"
#include "common/files/json_writer.h"

namespace spherepow::audit {

struct CardList {
  // `lines` is the output for --json. It has one line for each kind of card, and one more if the
  // claim has a bare rate such as "1400TOPS".
  std::vector<JsonObject> lines;
  std::string text;  // `text` is the same list for a terminal.
};

// ListCards lists the cards that the claim names. Without a claim, it lists the whole table.
CardList ListCards(const std::optional<Claim>& claim, size_t width);

}  // namespace spherepow::audit
