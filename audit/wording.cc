#include "audit/wording.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "common/base/text.h"

namespace spherepow::audit {

std::string FormatTops(double tops) {
  if (tops <= 0) return "0";
  if (std::isinf(tops)) return "any";
  const int decimals = 2 - static_cast<int>(std::floor(std::log10(tops)));
  return absl::StrFormat("%.*f", std::clamp(decimals, 0, 12), tops);
}

std::string FormatGiga(double bytes) { return FormatTops(bytes / 1e9); }

std::string FormatInterval(const Finding& finding) {
  return FormatTops(finding.tops_low) +
         (std::isinf(finding.tops_high) ? " or more" : " to " + FormatTops(finding.tops_high));
}

std::string FormatSeconds(double seconds) {
  // From an hour on, the seconds are left out: "2h22s" is too easily read as "2h22m".
  const double unit = seconds < 3600 ? 1 : 60;
  return absl::FormatDuration(absl::Seconds(std::max(1.0, std::round(seconds / unit) * unit)));
}

std::string FormatRecordedTime(const std::string& time) {
  return Printable(absl::StrReplaceAll(time.substr(0, 19), {{"T", " "}})) + " UTC";
}

std::string Percent(double share) {
  return share < 0.01 ? "under 1%" : absl::StrFormat("%.0f%%", 100 * share);
}

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string Brief(std::string_view text) { return Printable(text.substr(0, 200)); }

std::string CardLabel(std::span<const ReportedDevice> devices, size_t card) {
  const ReportedDevice& device = devices[card];
  const std::string label = device.device.empty() ? absl::StrCat("#", card) : device.device;
  const bool one_prover =
      std::ranges::count(devices, device.prover, &ReportedDevice::prover) == std::ssize(devices);
  return Printable(one_prover ? label : absl::StrCat(label, " at ", device.prover));
}

}  // namespace spherepow::audit
