#include "audit/burn_in/finding.h"

#include <algorithm>

namespace spherepow::audit {
namespace {

Tally TallyOf(const History& history, const auto& result_in) {
  Tally tally;
  for (size_t w = 0; w < history.windows.size(); ++w) {
    const Result result = result_in(history.windows[w]);
    if (result != Result::kPass) ++(IsFailure(result) ? tally.failed : tally.undecided);
    if (result >= tally.result) continue;
    tally.result = result;
    tally.window = w;
  }
  const double most_undecided = kMostUndecidedShare * static_cast<double>(history.windows.size());
  if (tally.failed > 0 || static_cast<double>(tally.undecided) > most_undecided) return tally;
  // A card that dies near the end has few undecided windows, but it must not pass.
  tally.lacks_last_pass = tally.undecided > 0 && result_in(history.windows.back()) != Result::kPass;
  if (!tally.lacks_last_pass) tally.result = Result::kPass;
  return tally;
}

}  // namespace

Tally TallyOfCard(const History& history, size_t device) {
  return TallyOf(history, [&](const WindowFigures& window) {
    if (const CardFigures* figures = FiguresOf(window, device)) return figures->card.finding.result;
    return window.finding.result == Result::kDown ? Result::kDown : Result::kInconclusive;
  });
}

Result ResultInWindow(const History& history, const Claim& claim, const WindowFigures& window) {
  const bool lacks_card = claim.text.empty() && window.cards.size() < history.devices.size();
  return std::min(window.finding.result, lacks_card ? Result::kInconclusive : Result::kPass);
}

Tally TallyOfHost(const History& history, const Claim& claim) {
  return TallyOf(
      history, [&](const WindowFigures& window) { return ResultInWindow(history, claim, window); });
}

}  // namespace spherepow::audit
