// The results of an audit or a burn-in, for a terminal and for scripts. All the text is safe to
// print.
#pragma once

#include <string>
#include <vector>

#include "audit/summary.h"
#include "common/files/json_writer.h"

namespace spherepow::audit {

// HostsToJson returns one line of --json output for each host.
std::vector<JsonObject> HostsToJson(const Summary& summary);

// ResultTable returns a table of the hosts. Below the table, each host gets the reason for its
// result, advice on what to do next, and a table of its cards.
std::string ResultTable(const Summary& summary, size_t width);

// CountResults returns a count of the hosts' results, such as "2 pass, 1 slow".
std::string CountResults(const Summary& summary);

// ReplayCommand returns the command that checks the record at `path`.
std::string ReplayCommand(const Summary& summary, const std::string& path);

// ExtractCommand returns the command that extracts the first failing host from the record at
// `path`. It returns an empty string if no host failed, or if the record allows no extract.
std::string ExtractCommand(const Summary& summary, const std::string& path);

}  // namespace spherepow::audit
