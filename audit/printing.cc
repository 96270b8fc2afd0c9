#include "audit/printing.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "audit/burn_in/finding.h"
#include "audit/wording.h"
#include "common/base/columns.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

TableRow RowOf(const Host& host) {
  const Finding& finding = host.finding;
  const bool claimed = host.claim.tops > 0;
  const bool proven = finding.tops > 0;
  return {
      Legible(host.name),
      ResultName(finding.result),
      proven ? FormatTops(finding.tops) : "-",
      proven ? FormatInterval(finding) : "-",
      claimed ? FormatTops(host.claim.tops) + (host.claim.estimated ? " (estimate)" : "") : "-",
      claimed && proven ? absl::StrFormat("%.0f%%", 100 * finding.tops / host.claim.tops) : "-"};
}

// A figure with its lower end, or two dashes if none is proven.
void AddFigure(double estimate, double low, std::string (*format)(double), TableRow& row) {
  for (const double value : {estimate, low}) row.push_back(estimate > 0 ? format(value) : "-");
}

std::string TableOfCards(const Host& host, size_t width) {
  std::vector<TableRow> rows = {
      {"  card", "result", "TOPS", "at least", "GB", "on card", "GB/s", "at least", "reported as"}};
  for (size_t i = 0; i < host.cards.size(); ++i) {
    const CardFinding& card = host.cards[i].finding;
    TableRow& row = rows.emplace_back(TableRow{"  " + CardLabel(host, i), ResultName(card.result)});
    AddFigure(card.tops, card.tops_low, FormatTops, row);
    AddFigure(card.memory_bytes, card.memory_bytes_low, FormatGiga, row);
    AddFigure(card.bandwidth, card.bandwidth_low, FormatGiga, row);
    row.push_back(Printable(host.cards[i].name));
  }
  std::string text = FormatTable(rows, "llrrrrrrl", kAnyWidth);
  // A narrow terminal goes without the names, which decide nothing.
  if (Wrapped(text, width) != text) {
    for (TableRow& row : rows) row.pop_back();
    text = FormatTable(rows, "llrrrrrr", width);
  }
  text.pop_back();
  return text;
}

std::vector<JsonObject> CardsToJson(const HostSummary& shown) {
  std::vector<JsonObject> cards;
  cards.reserve(shown.host.cards.size());
  for (size_t c = 0; c < shown.host.cards.size(); ++c) {
    cards.push_back(CardToJson(shown.host.cards[c])
                        .Add("reason", absl::StrCat("It ", shown.notes[c].reason, "."))
                        .Add("least_error_rate", shown.notes[c].least_error_rate));
  }
  return cards;
}

// Adds the keys that only a burn-in has.
void AddWindows(const HostSummary& shown, JsonObject& line) {
  const History& history = *shown.history;
  std::vector<JsonObject> failed;
  std::vector<JsonObject> undecided;
  for (size_t w = 0; w < history.windows.size(); ++w) {
    const WindowFigures& window = history.windows[w];
    const Result result = ResultInWindow(history, shown.host.claim, window);
    if (result == Result::kPass) continue;
    (IsFailure(result) ? failed : undecided)
        .emplace_back()
        .Add("window", w + 1)
        .Add("time", window.time)
        .Add("result", ResultName(result))
        .Add("reason", window.reason.value_or(kLacksCard));
  }
  line.Add("windows", history.windows.size())
      .Add("failed_windows", failed)
      .Add("undecided_windows", undecided);
}

std::string ShellWord(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("./_-:@").find(c) != std::string_view::npos;
  });
  return plain ? text : absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

}  // namespace

std::vector<JsonObject> HostsToJson(const Summary& summary) {
  std::vector<JsonObject> lines;
  for (const HostSummary& shown : summary.hosts) {
    lines.emplace_back(HostToJson(shown.host, summary.format))
        .Add("cards", CardsToJson(shown))
        .Add("reason", shown.reason)
        .Add("next_step", shown.next_step)
        .Add("warnings", shown.warnings)
        .Add("proofs", shown.proofs)
        .Add("seconds", shown.seconds)
        .Add("uptime", shown.uptime)
        .Add("doubt_seconds", shown.doubt_seconds)
        .Add("time", summary.time)
        .Add("version", summary.version)
        .Add("signer", summary.signer);
    if (summary.burn_in_seconds) AddWindows(shown, lines.back());
  }
  return lines;
}

std::string ResultTable(const Summary& summary, size_t width) {
  std::vector<TableRow> rows = {{"host", "result", "TOPS", "95% interval", "claim", "of claim"}};
  for (const HostSummary& shown : summary.hosts) rows.push_back(RowOf(shown.host));
  std::string text = FormatTable(rows, "llrrrr", width);
  if (summary.burn_in_seconds) {
    text = absl::StrCat("A burn-in of ", FormatSeconds(*summary.burn_in_seconds),
                        ". Each figure is the lowest of any window that was decided.\n\n", text);
  }
  for (const HostSummary& shown : summary.hosts) {
    absl::StrAppend(&text, "\n", Legible(shown.host.name), ": ", shown.reason);
    for (const std::string& warning : shown.warnings)
      absl::StrAppend(&text, "\n  Warning: ", warning);
    if (!shown.next_step.empty()) absl::StrAppend(&text, "\n  Next: ", shown.next_step);
    if (!shown.host.cards.empty()) absl::StrAppend(&text, "\n", TableOfCards(shown.host, width));
  }
  return text;
}

std::string CountResults(const Summary& summary) {
  std::string text;
  for (const Result result : kResults) {
    const auto count = std::ranges::count_if(summary.hosts, [&](const HostSummary& shown) {
      return shown.host.finding.result == result;
    });
    if (count > 0) absl::StrAppend(&text, text.empty() ? "" : ", ", count, " ", ResultName(result));
  }
  return text;
}

std::string ReplayCommand(const Summary& summary, const std::string& path) {
  return absl::StrCat("spherepow audit --replay ", ShellWord(path), " --signer ", summary.signer);
}

std::string ExtractCommand(const Summary& summary, const std::string& path) {
  const auto failing = std::ranges::find_if(
      summary.hosts, [](const HostSummary& shown) { return IsFailure(shown.host.finding.result); });
  if (failing == summary.hosts.end() || summary.format == 1 || summary.hosts.size() == 1) return "";
  return absl::StrCat(ReplayCommand(summary, path), " --extract ", ShellWord(failing->host.name));
}

}  // namespace spherepow::audit
