// The parts of an audit's report that show single cards, as HTML.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// Returns a row for each of the host's cards, with its three figures against their bars.
std::string CardRows(const HostSummary& shown, double tolerance);

// Returns a tile for each host, with a square for each of its cards.
std::string Overview(const Summary& summary);

}  // namespace spherepow::audit
