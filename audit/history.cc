#include "audit/history.h"

#include <algorithm>
#include <map>

#include "audit/finding.h"
#include "audit/reasons.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

// A reason holds some of a host's own text, and a history has thousands of reasons.
std::optional<std::string> ReasonToKeep(Result result, const std::string& reason) {
  if (result == Result::kPass) return std::nullopt;
  return Printable(reason.substr(0, 600));
}

// Stores the device that has `position` in its prover's list, and returns its place in `known`.
int64_t Remember(const ReportedDevice& device, int64_t position,
                 std::vector<ReportedDevice>& known) {
  for (int64_t place = 0; place < std::ssize(known); ++place) {
    if (known[place].prover != device.prover || position-- > 0) continue;
    known[place] = device;
    return place;
  }
  known.push_back(device);
  return std::ssize(known) - 1;
}

}  // namespace

void AddWindow(const Audit& audit, size_t i, History& history) {
  const Host& host = audit.hosts[i];
  const fleet::Entry& entry = audit.entry(i);
  const bool honest = entry.verdict == fleet::Outcome::kHonest;
  WindowFigures window = {
      .time = audit.window().start_time,
      .finding = host.finding,
      .proofs = entry.delivered,
      .recomputed = honest ? std::min(entry.delivered, audit.evidence.terms.sample_size) : 0,
      .seconds = entry.seconds,
      .uptime = Uptime(audit, i),
      .doubt_seconds = entry.doubt_seconds,
      .reason = ReasonToKeep(host.finding.result, ReasonFor(audit, i))};
  const JudgedHost judged = JudgeHost(audit, i);
  std::map<std::string, int64_t> next_positions;  // By prover.
  for (size_t c = 0; c < host.cards.size(); ++c) {
    const ReportedDevice& device = host.devices[c];
    const Card& card = host.cards[c];
    window.cards.push_back({Remember(device, next_positions[device.prover]++, history.devices),
                            card, device.power_watts, device.temperature_celsius, device.throttling,
                            ReasonToKeep(card.finding.result, judged.cards.cards[c].reason)});
  }
  history.windows.push_back(std::move(window));
}

const CardFigures* FiguresOf(const WindowFigures& window, size_t device) {
  const auto found =
      std::ranges::find(window.cards, static_cast<int64_t>(device), &CardFigures::device);
  return found == window.cards.end() ? nullptr : &*found;
}

}  // namespace spherepow::audit
