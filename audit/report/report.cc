#include "audit/report/report.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "audit/printing.h"
#include "audit/report/cards.h"
#include "audit/report/history.h"
#include "audit/report/page.h"
#include "audit/wording.h"
#include "common/base/text.h"
#include "common/protocol/weak_shapes.h"

namespace spherepow::audit {
namespace {

// With more hosts than this, those that pass are folded away.
constexpr size_t kMostOpenHosts = 4;

std::string Chart(const Host& host, double bar) {
  const Finding& finding = host.finding;
  const double full =
      1.04 * std::max(host.claim.tops,
                      std::isinf(finding.tops_high) ? 1.2 * finding.tops : finding.tops_high);
  if (full <= 0) return "";
  const auto at = [&](double tops) { return absl::StrFormat("%.2f%%", 100 * tops / full); };
  // A label goes on the side of its line that has the room.
  const auto mark = [&](const char* name, double tops, int y, const char* dashes) {
    const bool left = tops > full / 2;
    return absl::Substitute(R"(<line x1="$0" x2="$0" y1="$1" y2="$2" stroke-dasharray="$3"/>)"
                            R"(<text x="$0" y="$4" dx="$5" text-anchor="$6">$7 $8</text>)",
                            at(tops), std::min(y - 10, 18), std::max(y + 2, 44), dashes, y,
                            left ? -6 : 6, left ? "end" : "start", name, FormatTops(tops));
  };
  std::string svg = absl::Substitute(
      R"(<svg class="$3" height="62" role="img" aria-label="$0 TOPS">)"
      R"(<rect class="track" y="21" width="100%" height="20"/>)"
      R"(<rect class="interval" y="21" width="$1" height="20"/>)"
      R"(<rect class="proven" y="21" width="$2" height="20"/>)",
      FormatInterval(finding), at(std::min(finding.tops_high, full)), at(finding.tops_low),
      finding.tops_low > 0 && finding.tops_low >= bar ? "pass" : "");
  if (host.claim.tops > 0) {
    absl::StrAppend(&svg, mark("claim", host.claim.tops, 13, "none"), mark("bar", bar, 57, "3 2"));
  }
  return svg + "</svg>\n";
}

std::string Figures(const Summary& summary, const HostSummary& shown) {
  const Host& host = shown.host;
  const Finding& finding = host.finding;
  const auto figure = [](const char* name, const std::string& value) {
    return absl::StrCat("<div><dt>", name, "</dt><dd>", Escaped(value), "</dd></div>");
  };
  const bool proven = finding.tops > 0;
  const std::string claim = host.claim.text + (host.claim.estimated ? " (marks estimated)" : "");
  return absl::StrCat(
      "<dl>", figure("Claim", claim.empty() ? "none" : claim),
      figure(summary.burn_in_seconds ? "Lowest rate" : "Rate",
             proven ? FormatTops(finding.tops) + " TOPS" : "none proven"),
      figure("95% interval", proven ? FormatInterval(finding) : "none"),
      figure("Proofs", absl::StrFormat("%d in %.1f s", shown.proofs, shown.seconds)),
      figure("Uptime", absl::StrFormat("%.0f%%", 100 * shown.uptime)),
      summary.format > 1 && !summary.burn_in_seconds
          ? figure("Ready after", absl::StrFormat("%.1f s", host.ready_seconds))
          : "",
      "</dl>\n");
}

std::string Describe(const ReportedDevice& device) {
  std::vector<std::string> facts = {device.name, device.uuid};
  if (device.memory_bytes > 0) facts.push_back(HumanBytes(*device.memory_bytes));
  if (device.power_watts > 0) {
    facts.push_back(absl::StrFormat("%.0f W", *device.power_watts));
    if (device.power_limit_watts > 0)
      absl::StrAppendFormat(&facts.back(), " of %.0f", *device.power_limit_watts);
  }
  if (device.temperature_celsius > 0) {
    facts.push_back(absl::StrFormat("%.0f °C", *device.temperature_celsius));
  }
  if (!device.throttling.value_or("").empty()) facts.push_back("throttled: " + *device.throttling);
  if (!device.engine.empty()) facts.push_back("engine " + device.engine);
  if (!device.version.empty()) facts.push_back("prover " + device.version);
  if (!device.hostname.empty()) facts.push_back("host name " + device.hostname);
  std::erase(facts, "");
  return absl::StrCat(device.device, " at ", device.prover, ": ", absl::StrJoin(facts, ", "));
}

std::string Reported(const Host& host, bool open) {
  if (host.devices.empty()) return "";
  std::string html = absl::StrCat(R"(<details class="reported")", open ? " open" : "",
                                  "><summary>Reported by the host, and not proven</summary><ul>\n");
  for (const ReportedDevice& device : host.devices) {
    absl::StrAppend(&html, "<li>", Escaped(Describe(device)), "</li>\n");
  }
  return html + "</ul></details>\n";
}

// Returns the names that the host's machines give themselves, such as "node-17", with a separator.
std::string OwnNames(const Host& host) {
  std::set<std::string> names;
  for (const ReportedDevice& device : host.devices) names.insert(device.hostname);
  names.erase("");
  names.erase(host.name);
  if (names.empty()) return "";
  return absl::StrCat("calls itself ", absl::StrJoin(names, ", "),
                      host.claim.text.empty() ? "" : " · ");
}

std::string HostSection(const Summary& summary, size_t i) {
  const HostSummary& shown = summary.hosts[i];
  const Host& host = shown.host;
  const Result result = host.finding.result;
  const bool open =
      summary.hosts.size() <= kMostOpenHosts || result != Result::kPass || !shown.warnings.empty();
  std::string html =
      absl::Substitute(R"(<details class="host $0" id="host-$1"$2><summary><h3><bdi>$3</bdi></h3>)"
                       R"(<span class="soft">$4</span><span class="result">$0</span></summary>)"
                       "\n<p>$5</p>\n",
                       ResultName(result), i, open ? " open" : "", Escaped(host.name),
                       Escaped(OwnNames(host) + host.claim.text), Escaped(shown.reason));
  for (const std::string& warning : shown.warnings) {
    absl::StrAppend(&html, R"(<p class="warning">)", Escaped(warning), "</p>\n");
  }
  if (!shown.next_step.empty())
    absl::StrAppend(&html, "<p><strong>What to do:</strong> ", Escaped(shown.next_step), "</p>\n");
  // The total of a host with one claimed card is that card's rate.
  const bool has_own_total =
      host.cards.size() != 1 || (host.claim.cards.empty() && host.claim.tops > 0);
  if (has_own_total)
    absl::StrAppend(&html, host.cards.empty() ? "" : "<h4>In total</h4>",
                    Chart(host, (1 - summary.tolerance) * host.claim.tops));
  return absl::StrCat(html, Figures(summary, shown), CardRows(shown, summary.tolerance),
                      HistoryCharts(shown, summary.tolerance),
                      Reported(host, host.devices.size() == 1), "</details>\n");
}

// The hosts that fail come first, then those that are undecided, each in the fleet's order.
std::string HostSections(const Summary& summary) {
  std::vector<size_t> order(summary.hosts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    const HostSummary& shown = summary.hosts[i];
    const Result result = shown.host.finding.result;
    return IsFailure(result) ? 0 : result != Result::kPass ? 1 : shown.warnings.empty() ? 3 : 2;
  });
  std::string html;
  for (const size_t i : order) html += HostSection(summary, i);
  return html;
}

std::string TermsInWords(const Summary& summary) {
  const std::string memory =
      summary.memory_seconds > 0
          ? absl::StrFormat(", and one of %g&nbsp;s for the memory", summary.memory_seconds)
          : "";
  std::string text =
      absl::StrFormat("One window of %g&nbsp;s for the rates%s", summary.seconds, memory);
  if (summary.burn_in_seconds) {
    absl::StrAppend(&text, ", again and again for ", FormatSeconds(*summary.burn_in_seconds),
                    ". Each figure is the lowest of any window that was decided");
  }
  absl::StrAppendFormat(&text, ". The bar for a rate%s is %g%% of the claim.",
                        memory.empty() ? "" : " or a bandwidth", 100 * (1 - summary.tolerance));
  if (summary.cut_from > 1)
    absl::StrAppend(&text, " This is one of ", summary.cut_from,
                    " hosts that were audited together.");
  return text;
}

std::string SmallPrint(const Summary& summary) {
  return absl::StrCat(
      summary.version.empty() ? "" : "Measured by spherepow " + summary.version + ". ", "Shape ",
      DescribeShape(summary.terms.shape), ", profile sealed",
      summary.block_hash.empty() ? "" : ", block hash " + summary.block_hash, ".");
}

}  // namespace

std::string HtmlReport(const Summary& summary, const std::string& record_name) {
  const fleet::Terms& terms = summary.terms;
  std::string hosts;
  if (const std::string weakness = WeaknessOf(terms.shape); !weakness.empty()) {
    hosts = absl::StrCat(R"(<p class="warning">The shape is weak, so a cheat may prove more than )",
                         "it did: ", Escaped(weakness), ".</p>\n");
  }
  if (summary.hosts.size() > 1) hosts += Overview(summary);
  return FillPage({.time = Escaped(FormatRecordedTime(summary.time)),
                   .results = CountResults(summary),
                   .terms = TermsInWords(summary),
                   .hosts = hosts + HostSections(summary),
                   .sample_size = terms.sample_size,
                   .grace_percent = 100 * terms.grace_seconds / terms.seconds,
                   .has_cards = summary.format > 1,
                   .has_memory = summary.memory_seconds > 0,
                   .is_burn_in = summary.burn_in_seconds.has_value(),
                   .replay_command = Escaped(ReplayCommand(summary, record_name)),
                   .small_print = Escaped(SmallPrint(summary))});
}

}  // namespace spherepow::audit
