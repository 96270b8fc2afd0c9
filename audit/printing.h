// The results of an audit or a burn-in, for a terminal and for scripts. All the text is safe to
// print.
#pragma once

#include <string>
#include <vector>

#include "audit/summary.h"
#include "common/files/json_writer.h"

namespace spherepow::audit {

// Returns one line of --json for each host.
std::vector<JsonObject> HostsToJson(const Summary& summary);

// Returns a table of the hosts, and then each host's reason, next step and table of cards.
std::string ResultTable(const Summary& summary, size_t width);

// Returns a count of the hosts' results, such as "2 pass, 1 slow".
std::string CountResults(const Summary& summary);

// Returns the command that checks the record at `path`.
std::string ReplayCommand(const Summary& summary, const std::string& path);

// Returns the command that cuts the first failing host out of the record at `path`. It is empty if
// no host failed, or if the record cannot be cut.
std::string ExtractCommand(const Summary& summary, const std::string& path);

}  // namespace spherepow::audit
