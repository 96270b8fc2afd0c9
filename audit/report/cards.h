// The parts of an audit's report that show individual cards, as HTML.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// CardRows returns a row for each of the host's cards. The row compares the card's rate, memory
// size and bandwidth with the figures that the card must reach.
std::string CardRows(const HostSummary& shown, double tolerance);

// Overview returns a tile for each host, with a square for each of its cards.
std::string Overview(const Summary& summary);

}  // namespace spherepow::audit
