#include "audit/burn_in/finding.h"

#include <algorithm>

namespace spherepow::audit {
namespace {

// A pass allows 5% of the windows to be undecided. One short outage can spoil two windows, so a
// burn-in of under 40 windows is allowed one in five, and at most two.
int64_t MostUndecided(int64_t windows) {
  return std::max(windows / 20, std::min<int64_t>(windows / 5, 2));
}

Tally TallyOf(const History& history, const auto& result_in) {
  Tally tally;
  for (size_t w = 0; w < history.windows.size(); ++w) {
    const Result result = result_in(history.windows[w]);
    if (result != Result::kPass) ++(IsFailure(result) ? tally.failed : tally.undecided);
    if (result >= tally.result) continue;
    tally.result = result;
    tally.window = w;
  }
  if (tally.failed > 0 || tally.undecided > MostUndecided(std::ssize(history.windows)))
    return tally;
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
