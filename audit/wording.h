// An audit's figures and cards as people read them. All the text is safe to print.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "audit/record.h"

namespace spherepow::audit {

// FormatTops returns a rate without its unit, such as "1287" or "0.0213".
std::string FormatTops(double tops);

// FormatGiga converts bytes to GB, or bytes a second to GB/s (1 GB is 10^9 bytes). It leaves out
// the unit, as in "83.4" or "3040".
std::string FormatGiga(double bytes);

// FormatInterval returns the 95% interval of a rate, such as "1270 to 1301" or "1270 or more".
std::string FormatInterval(const Finding& finding);

// FormatSeconds returns a length of time, to the second, such as "45s" or "2h0m12s".
std::string FormatSeconds(double seconds);

// FormatRecordedTime turns a time from a record into the form "2027-01-31 23:59:59 UTC".
std::string FormatRecordedTime(const std::string& time);

// Percent returns a share as text, such as "80%" or "under 1%".
std::string Percent(double share);

// Counted returns a count with its noun, such as "1 card" or "8 cards".
std::string Counted(int64_t count, std::string_view noun);

// Brief prepares text from a host for a record. It cuts the text short, and makes it plain ASCII.
std::string Brief(std::string_view text);

// CardLabel returns the name of a host's card, such as "cuda:3". If the host has several provers,
// the name includes the prover: "cuda:3 at gpu-2:7460".
std::string CardLabel(std::span<const ReportedDevice> devices, size_t card);
inline std::string CardLabel(const Host& host, size_t card) {
  return CardLabel(host.devices, card);
}

}  // namespace spherepow::audit
