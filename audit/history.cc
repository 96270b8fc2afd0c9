#include "audit/history.h"

#include <algorithm>

#include "audit/finding.h"
#include "audit/reasons.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

// A reason holds some of a host's own text, and a history has thousands of reasons.
std::optional<std::string> ReasonToKeep(Result result, const std::string& reason) {
  if (result == Result::kPass) return std::nullopt;
  constexpr size_t kLongest = 600;
  return Printable(reason.substr(0, kLongest)) + (reason.size() > kLongest ? "..." : "");
}

// Stores a window's devices in `known`, and returns the place of each there. A card keeps its place
// by its UUID. A card with a new UUID takes a place that is left over, so that a host cannot make
// the list grow without end.
std::vector<int64_t> Remember(const std::vector<ReportedDevice>& devices,
                              std::vector<ReportedDevice>& known) {
  std::vector<int64_t> places(devices.size(), -1);
  std::vector<bool> taken(known.size());
  for (const bool by_uuid : {true, false}) {
    for (size_t d = 0; d < devices.size(); ++d) {
      for (size_t k = 0; k < known.size() && places[d] < 0; ++k) {
        if (taken[k] || known[k].prover != devices[d].prover) continue;
        if (by_uuid && known[k].uuid != devices[d].uuid) continue;
        taken[k] = true;
        known[k] = devices[d];
        places[d] = static_cast<int64_t>(k);
      }
    }
  }
  for (size_t d = 0; d < devices.size(); ++d) {
    if (places[d] >= 0) continue;
    places[d] = std::ssize(known);
    known.push_back(devices[d]);
  }
  return places;
}

}  // namespace

void AddWindow(const Audit& audit, size_t i, History& history) {
  const Host& host = audit.hosts[i];
  const fleet::Entry& entry = audit.entry(i);
  WindowFigures window = {.time = audit.window().start_time,
                          .finding = host.finding,
                          .proofs = entry.delivered,
                          .seconds = entry.seconds,
                          .uptime = Uptime(audit, i),
                          .doubt_seconds = entry.doubt_seconds,
                          .reason = ReasonToKeep(host.finding.result, ReasonFor(audit, i))};
  const JudgedHost judged = JudgeHost(audit, i);
  const std::vector<int64_t> places = Remember(host.devices, history.devices);
  for (size_t c = 0; c < host.cards.size(); ++c) {
    const ReportedDevice& device = host.devices[c];
    const Card& card = host.cards[c];
    window.cards.push_back({places[c], card, device.power_watts, device.temperature_celsius,
                            device.throttling,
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
