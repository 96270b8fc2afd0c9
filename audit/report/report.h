// An audit or a burn-in as a page to hand to a customer.
#pragma once

#include <string>

#include "audit/summary.h"

namespace spherepow::audit {

// HtmlReport returns the report as one HTML file, which has no script and fetches nothing.
// `record_name` is the name of the record's file. The report uses that name where it shows the
// command for checking the record.
std::string HtmlReport(const Summary& summary, const std::string& record_name);

}  // namespace spherepow::audit
