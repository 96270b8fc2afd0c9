#include "audit/burn_in/summary.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "audit/burn_in/finding.h"
#include "audit/next_step.h"
#include "audit/wording.h"
#include "common/base/columns.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

// Errors in a share of 3 / n of all nonces show among n checked proofs 95 times in 100.
constexpr double kErrorsToCatch = 3;

bool IsDecided(Result result) { return result == Result::kPass || IsFailure(result); }

// Returns the finding in which `figure` is lowest. An undecided window may have measured only a
// part of the work, so it is taken only if no window was decided.
template <typename F>
const F& Lowest(const std::vector<F>& findings, auto figure) {
  return *std::ranges::min_element(findings, {}, [&](const F& finding) {
    return std::pair(!IsDecided(finding.result), finding.*figure);
  });
}

std::string InWindow(const History& history, size_t window) {
  return absl::StrCat("window ", window + 1, ", at ",
                      FormatRecordedTime(history.windows[window].time));
}

// Warns of a card that passes, but whose rate fell well under its own usual rate. Without a claim
// nothing else would show that.
void WarnOfDip(const std::vector<CardFinding>& findings, const std::string& label,
               std::vector<std::string>& warnings) {
  std::vector<double> rates(findings.size());
  std::ranges::transform(findings, rates.begin(), &CardFinding::tops);
  std::ranges::sort(rates);
  const double median = rates[rates.size() / 2];
  const CardFinding& lowest = Lowest(findings, &CardFinding::tops_high);
  if (lowest.tops_high >= 0.9 * median) return;
  warnings.push_back(absl::StrCat("The card ", label, " fell to ", Percent(lowest.tops / median),
                                  " of its usual rate in one window."));
}

std::string ReasonForCard(const History& history, size_t device, const Tally& tally) {
  const int64_t windows = std::ssize(history.windows);
  if (tally.result == Result::kPass)
    return absl::StrCat("passed ", windows - tally.undecided, " of ", Counted(windows, "window"));
  const CardFigures* figures = FiguresOf(history.windows[tally.window], device);
  return absl::StrCat(
      figures == nullptr ? "was not listed" : Printable(figures->reason.value_or("")), " (",
      InWindow(history, tally.window), ")");
}

void AddCard(const History& history, size_t device, HostSummary& shown) {
  const ReportedDevice& reported = history.devices[device];
  Card card = {reported.device, reported.name};
  std::vector<CardFinding> findings;
  for (const WindowFigures& window : history.windows) {
    const CardFigures* figures = FiguresOf(window, device);
    if (figures == nullptr) continue;
    findings.push_back(figures->card.finding);
    card.proofs += figures->card.proofs;
    card.sent_false_proof |= figures->card.sent_false_proof;
  }
  if (findings.empty()) findings.emplace_back();
  const Tally tally = TallyOfCard(history, device);
  const CardFinding& memory = Lowest(findings, &CardFinding::memory_bytes);
  const CardFinding& bandwidth = Lowest(findings, &CardFinding::bandwidth);
  const CardFinding& rate = Lowest(findings, &CardFinding::tops);
  card.finding = {{tally.result, rate.tops, rate.tops_low, rate.tops_high},
                  rate.claimed_as,
                  memory.memory_bytes,
                  memory.memory_bytes_low,
                  bandwidth.bandwidth,
                  bandwidth.bandwidth_low,
                  bandwidth.bandwidth_high};
  const auto checked = static_cast<double>(card.proofs);
  shown.host.cards.push_back(std::move(card));
  shown.notes.push_back({.reason = ReasonForCard(history, device, tally),
                         .least_error_rate = kErrorsToCatch / std::max(checked, kErrorsToCatch)});
  if (tally.result == Result::kPass)
    WarnOfDip(findings, CardLabel(history.devices, device), shown.warnings);
}

// Returns a list such as "3, 17, 18 and 9 more".
std::string UndecidedWindows(const History& history, const Claim& claim) {
  constexpr size_t kMostListed = 8;
  std::vector<size_t> numbers;
  for (size_t w = 0; w < history.windows.size(); ++w) {
    if (!IsDecided(ResultInWindow(history, claim, history.windows[w]))) numbers.push_back(w + 1);
  }
  const size_t listed = std::min(numbers.size(), kMostListed);
  return absl::StrCat(
      absl::StrJoin(std::span(numbers).first(listed), ", "),
      listed < numbers.size() ? absl::StrCat(" and ", numbers.size() - listed, " more") : "");
}

std::string ExplainWindows(const History& history, const Claim& claim) {
  const Tally tally = TallyOfHost(history, claim);
  const int64_t count = std::ssize(history.windows);
  const std::string of_all = " of " + Counted(count, "window") + ".";
  std::string text = tally.failed > 0 ? absl::StrCat("It failed ", tally.failed, of_all)
                                      : absl::StrCat("It passed ", count - tally.undecided, of_all);
  if (const std::string list = UndecidedWindows(history, claim); !list.empty())
    absl::StrAppend(&text, " The undecided windows are: ", list, ".");
  if (tally.result == Result::kPass) return text;
  if (tally.lacks_last_pass) {
    absl::StrAppend(&text, " The last window is undecided, so it cannot pass.");
  } else if (tally.failed == 0) {
    absl::StrAppend(&text, " Too many are undecided, so it cannot pass.");
  }
  return absl::StrCat(text, " In ", InWindow(history, tally.window), ": ",
                      Printable(history.windows[tally.window].reason.value_or(kLacksCard)));
}

// Says how rare an error the burn-in would have caught, on the card that was checked least.
std::string ExplainErrors(const HostSummary& shown) {
  double rate = 0;
  for (const CardNote& note : shown.notes) rate = std::max(rate, note.least_error_rate.value_or(1));
  const Result result = shown.host.finding.result;
  const bool has_faulty_card = std::ranges::any_of(shown.history->windows, [](const auto& window) {
    return std::ranges::any_of(window.cards, [](const CardFigures& figures) {
      return figures.card.finding.result == Result::kFaulty;
    });
  });
  if (rate == 0 || rate > 0.5 || result == Result::kFraud || has_faulty_card) return "";
  // Two digits are enough, and rounding down claims no more than was checked.
  const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(1 / rate)) - 1));
  return absl::StrFormat(
      " No wrong result was found. If the prover computed each proof twice as asked, errors in one "
      "nonce of %.0f on any card would have been caught 95 times in 100.",
      std::floor(1 / rate / unit) * unit);
}

// The kept window with the worst result has the claim, the missing cards and the next step.
const Audit& WorstKept(const BurnInHost& host) {
  return std::ranges::min_element(
             host.kept, {},
             [](const KeptWindow& kept) { return kept.audit.hosts[0].finding.result; })
      ->audit;
}

HostSummary SummariseHost(const BurnIn& burn_in, const BurnInHost& host) {
  const History& history = host.history;
  HostSummary worst = std::move(Summarise(WorstKept(host)).hosts[0]);
  HostSummary shown = {
      .host = worst.host, .next_step = NextStepFor(host.result), .history = &history};
  if (worst.host.finding.result == host.result) {
    shown.next_step = worst.next_step;
    shown.missing = worst.missing;
    shown.missing_result = worst.missing_result;
  }
  for (const std::string& warning : burn_in.cut_from > 0 ? worst.warnings : host.warnings)
    shown.warnings.push_back(Legible(warning));
  if (!burn_in.finished) {
    shown.warnings.push_back(absl::StrCat("The burn-in ran for only ",
                                          FormatSeconds(burn_in.seconds), " of its ",
                                          FormatSeconds(burn_in.asked_seconds), "."));
  }
  std::vector<Finding> totals;
  for (const WindowFigures& window : history.windows) {
    totals.push_back(window.finding);
    shown.proofs += window.proofs;
    shown.seconds += window.seconds;
    shown.uptime += window.uptime;
    shown.doubt_seconds += window.doubt_seconds;
  }
  if (const double measured = shown.seconds; totals.size() > 1 && measured < burn_in.seconds / 3) {
    shown.warnings.push_back(absl::StrCat("Its rate was measured for only ",
                                          FormatSeconds(measured), " of the burn-in's ",
                                          FormatSeconds(burn_in.seconds), "."));
  }
  shown.uptime /= static_cast<double>(totals.size());
  shown.host.finding = Lowest(totals, &Finding::tops);
  shown.host.finding.result = host.result;
  shown.host.devices = history.devices;
  shown.host.cards.clear();
  for (size_t device = 0; device < history.devices.size(); ++device)
    AddCard(history, device, shown);
  shown.reason = ExplainWindows(history, shown.host.claim) + ExplainErrors(shown);
  return shown;
}

}  // namespace

Summary Summarise(const BurnIn& burn_in) {
  Summary summary = Summarise(burn_in.hosts.front().kept.front().audit);
  summary.hosts.clear();
  summary.time = burn_in.hosts.front().history.windows.front().time;
  summary.seconds = summary.terms.seconds;
  summary.block_hash.clear();
  summary.burn_in_seconds = burn_in.seconds;
  summary.interrupted = !burn_in.finished;
  summary.cut_from = burn_in.cut_from;
  for (const BurnInHost& host : burn_in.hosts) {
    summary.hosts.push_back(SummariseHost(burn_in, host));
    for (const KeptWindow& kept : host.kept) {
      if (!kept.audit.memory.chains.empty()) summary.memory_seconds = kept.audit.memory.seconds;
    }
  }
  return summary;
}

}  // namespace spherepow::audit
