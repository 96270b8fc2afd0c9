// An audit's figures and cards as people read them. All the text is safe to print.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "audit/record.h"

namespace spherepow::audit {

// A rate without its unit: "1287" or "0.0213".
std::string FormatTops(double tops);

// Bytes, or bytes a second, in thousands of millions and without the unit: "83.4" or "3040".
std::string FormatGiga(double bytes);

// The 95% interval of a rate: "1270 to 1301", or "1270 or more".
std::string FormatInterval(const Finding& finding);

// Returns a length of time, to the second: "45s" or "2h0m12s".
std::string FormatSeconds(double seconds);

// Returns a time of a record as "2027-01-31 23:59:59 UTC".
std::string FormatRecordedTime(const std::string& time);

// A share such as "80%" or "under 1%".
std::string Percent(double share);

// A count with its noun, such as "1 card" or "8 cards".
std::string Counted(int64_t count, std::string_view noun);

// A host's own text as a record keeps it: cut short, and in plain ASCII.
std::string Brief(std::string_view text);

// The name of a host's card: "cuda:3", or "cuda:3 at gpu-2:7460" if the host has several provers.
std::string CardLabel(std::span<const ReportedDevice> devices, size_t card);
inline std::string CardLabel(const Host& host, size_t card) {
  return CardLabel(host.devices, card);
}

}  // namespace spherepow::audit
