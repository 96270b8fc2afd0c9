// The part of a report that shows a host over time, as HTML.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// Returns charts of each card's rate, bandwidth, temperature and power, and a list of the windows
// that did not pass. It is empty if the host has no history of at least two windows.
std::string HistoryCharts(const HostSummary& shown, double tolerance);

}  // namespace spherepow::audit
