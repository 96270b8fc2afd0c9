#include "audit/report/cards.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "audit/report/page.h"
#include "audit/wording.h"

namespace spherepow::audit {
namespace {

// One of a card's three figures. Its bar is 0 if it is not judged.
struct Meter {
  const char* noun;
  const char* unit;
  std::string (*format)(double);
  double proven;
  double high;
  double bar;
  std::string remark = {};
};

std::vector<Meter> MetersOf(const CardFinding& card, const CardKind* claimed, double tolerance) {
  const CardKind kind = claimed != nullptr ? *claimed : CardKind();
  const double share = 1 - tolerance;
  const auto bytes = static_cast<double>(card.memory_bytes);
  return {
      {"rate", "TOPS", FormatTops, card.tops_low, card.tops_high, share * kind.tops.pass},
      {"memory", "GB", FormatGiga, bytes, bytes, static_cast<double>(MemoryBar(kind.memory_bytes)),
       card.memory_bytes_low > 0 ? absl::StrCat(", ", FormatGiga(card.memory_bytes_low), " on card")
                                 : ""},
      {"bandwidth", "GB/s", FormatGiga, card.bandwidth_low, card.bandwidth_high,
       share * kind.bandwidth.pass}};
}

// `full` is the value at the meter's right end.
std::string MeterHtml(const Meter& meter, double full) {
  const auto at = [&](double value) {
    return absl::StrFormat("%.1f%%", full > 0 ? 100 * std::min(value / full, 1.0) : 0);
  };
  const std::string value = meter.proven > 0 ? absl::StrCat("<strong>", meter.format(meter.proven),
                                                            "</strong> ", meter.unit, meter.remark)
                                             : absl::StrCat("no ", meter.noun, " proven");
  std::string parts;
  if (meter.proven > 0) {
    parts = absl::Substitute(R"(<i class="pale" style="width:$0"></i><i style="width:$1"></i>)",
                             at(meter.high), at(meter.proven));
  }
  if (meter.bar > 0) absl::StrAppend(&parts, R"(<b style="left:)", at(meter.bar), R"("></b>)");
  // A figure that reaches its bar is green, also on a card that fails by another.
  const bool reached = meter.proven > 0 && meter.proven >= meter.bar;
  return absl::Substitute(
      R"(<div class="figure$0"><span><span>$1</span><small>$2</small></span><div class="meter">$3</div></div>)",
      reached ? " pass" : "", value,
      meter.bar > 0 ? "bar " + meter.format(meter.bar) : "not judged", parts);
}

}  // namespace

std::string CardRows(const HostSummary& shown, double tolerance) {
  const Host& host = shown.host;
  // A host's cards share one scale for each figure, so that a weak card stands out.
  std::vector<std::vector<Meter>> meters;
  double full[3] = {};
  for (const Card& card : host.cards) {
    meters.push_back(MetersOf(card.finding, ClaimedKindOf(host, card), tolerance));
    for (size_t m = 0; m < std::size(full); ++m) {
      full[m] = std::max({full[m], 1.08 * meters.back()[m].proven, 1.2 * meters.back()[m].bar});
    }
  }
  std::string html = meters.empty() ? "" : "<h4>What each card proved at least</h4>\n";
  for (size_t c = 0; c < meters.size(); ++c) {
    const Card& card = host.cards[c];
    const CardNote& note = shown.notes[c];
    const bool of_several_kinds = host.claim.cards.size() > 1 && !card.finding.claimed_as.empty();
    absl::SubstituteAndAppend(
        &html,
        R"(<div class="card $0"><header><span><bdi>$1</bdi><small>$2</small></span><span class="result">$0</span></header>)",
        ResultName(card.finding.result), Escaped(CardLabel(host, c)),
        of_several_kinds ? " as " + Escaped(card.finding.claimed_as) : "");
    for (size_t m = 0; m < std::size(full); ++m) html += MeterHtml(meters[c][m], full[m]);
    if (card.finding.result != Result::kPass && !note.follows_host && meters.size() > 1) {
      absl::StrAppend(&html, "<p>It ", Escaped(note.reason), ".</p>");
    }
    html += "</div>\n";
  }
  for (const auto& [kind, count] : shown.missing) {
    absl::SubstituteAndAppend(
        &html,
        R"(<div class="card $0"><header><span>$1 &times; $2</span><span class="result">missing</span></header></div>)"
        "\n",
        ResultName(shown.missing_result), count, Escaped(kind.name));
  }
  return html;
}

std::string Overview(const Summary& summary) {
  constexpr int64_t kMostMissingSquares = 64;
  std::string html = "<nav>\n";
  for (size_t i = 0; i < summary.hosts.size(); ++i) {
    const Host& host = summary.hosts[i].host;
    absl::SubstituteAndAppend(
        &html, R"(<a class="$0" href="#host-$1"><span><bdi>$2</bdi><b>$0</b></span><div>)",
        ResultName(host.finding.result), i, Escaped(host.name));
    for (size_t c = 0; c < host.cards.size(); ++c) {
      // A square that does not pass has a sign too, for readers who cannot tell its colour.
      const Result result = host.cards[c].finding.result;
      absl::SubstituteAndAppend(&html, R"(<i class="$0" title="$1: $0">$2</i>)", ResultName(result),
                                Escaped(CardLabel(host, c)),
                                result == Result::kPass ? ""
                                : IsFailure(result)     ? "!"
                                                        : "?");
    }
    const int64_t missing = host.claim.card_count() - std::ssize(host.cards);
    for (int64_t c = 0; c < std::min(missing, kMostMissingSquares); ++c) {
      html += R"(<i class="missing" title="missing"></i>)";
    }
    html += "</div></a>\n";
  }
  return html + "</nav>\n<small>Each square is a card, and an empty one is missing.</small>\n";
}

}  // namespace spherepow::audit
