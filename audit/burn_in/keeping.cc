#include "audit/burn_in/keeping.h"

#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "audit/burn_in/finding.h"
#include "audit/extract.h"
#include "audit/reasons.h"

namespace spherepow::audit {
namespace {

// Whether the latest window has given the host, or one of its cards, a worse failure than before.
bool HasNewFailure(const History& history, const Tally& of_host) {
  const auto is_new = [&](const Tally& tally) {
    return IsFailure(tally.result) && tally.window + 1 == history.windows.size();
  };
  return is_new(of_host) ||
         std::ranges::any_of(history.windows.back().cards, [&](const CardFigures& figures) {
           return is_new(TallyOfCard(history, figures.device));
         });
}

// If there are too many failing windows, the latest of those with the mildest result goes.
void KeepFailing(KeptWindow window, int64_t most, std::vector<KeptWindow>& kept) {
  kept.push_back(std::move(window));
  if (std::ranges::count(kept, false, &KeptWindow::drawn) <= most) return;
  kept.erase(std::ranges::max_element(kept, {}, [](const KeptWindow& each) {
    return std::tuple(!each.drawn, each.audit.hosts[0].finding.result, each.window);
  }));
}

// Keeps a reservoir sample, in which every window so far has about the same chance.
void KeepAtRandom(KeptWindow window, int64_t most, std::vector<KeptWindow>& kept) {
  window.drawn = true;
  if (std::ranges::count(kept, true, &KeptWindow::drawn) < most) {
    kept.push_back(std::move(window));
    return;
  }
  std::random_device entropy;
  int64_t place = std::uniform_int_distribution<int64_t>(0, window.window)(entropy);
  const auto replaced = std::ranges::find_if(
      kept, [&](const KeptWindow& each) { return each.drawn && place-- == 0; });
  if (replaced == kept.end()) return;
  kept.erase(replaced);
  kept.push_back(std::move(window));
}

// Returns a warning without its figures. A card's number, as in "cuda:3", stays.
std::string KindOfWarning(const std::string& warning) {
  std::string kind;
  bool after_colon = false;
  for (const char c : warning) {
    const bool digit = absl::ascii_isdigit(c);
    if (!digit) after_colon = c == ':';
    if (!digit || after_colon) kind += c;
  }
  return kind;
}

// Keeps the first warning of each kind. Most windows repeat a warning with slightly other figures.
void KeepWarnings(const std::vector<std::string>& fresh, std::vector<std::string>& kept) {
  constexpr size_t kMostWarnings = 100;
  for (const std::string& warning : fresh) {
    if (kept.size() < kMostWarnings &&
        std::ranges::find(kept, KindOfWarning(warning), KindOfWarning) == kept.end())
      kept.push_back(warning);
  }
}

}  // namespace

void AddWindow(const Audit& audit, BurnIn& burn_in) {
  const Keeping keeping(audit.hosts.size());
  const auto warnings = WarningsFor(audit);
  burn_in.hosts.resize(audit.hosts.size());
  for (size_t i = 0; i < audit.hosts.size(); ++i) {
    BurnInHost& host = burn_in.hosts[i];
    // A window that was cut short is often undecided, which must not count against a host.
    if (audit.interrupted() && !IsFailure(audit.hosts[i].finding.result) && !host.kept.empty())
      continue;
    KeptWindow window = {std::ssize(host.history.windows), false, Extract(audit, i)};
    // The figures come from the extract, so that their reasons name no other machine.
    AddWindow(window.audit, 0, host.history);
    const Tally tally = TallyOfHost(host.history, audit.hosts[i].claim);
    host.name = audit.hosts[i].name;
    host.result = tally.result;
    KeepWarnings(warnings[i], host.warnings);
    if (HasNewFailure(host.history, tally)) {
      KeepFailing(std::move(window), keeping.failing, host.kept);
    } else {
      KeepAtRandom(std::move(window), keeping.drawn, host.kept);
    }
  }
}

}  // namespace spherepow::audit
