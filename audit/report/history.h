// The part of a report that shows a host over time, as HTML.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// HistoryCharts returns charts of each card's rate, bandwidth, temperature and power, and a list of
// the windows that did not pass. It returns an empty string if the host's history has fewer than
// two windows.
std::string HistoryCharts(const HostSummary& shown, double tolerance);

}  // namespace spherepow::audit
