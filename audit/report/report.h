// An audit or a burn-in as a page to hand to a customer.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// HtmlReport returns the report as one HTML file, which has no script and fetches nothing.
// `record_name` is the name of the record's file. The report shows it in the command that checks
// the record.
std::string HtmlReport(const Summary& summary, const std::string& record_name);

}  // namespace spherepow::audit
