// The figures of one host over many windows, without their proofs. A burn-in and a standing audit
// both keep a history, and their reports chart it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "audit/record.h"

namespace spherepow::audit {

// CardFigures are the figures of one card in one window.
struct CardFigures {
  int64_t device = 0;  // The card's index in History::devices.
  Card card = {};
  // These three readings are reported by the host, and are not proven.
  std::optional<double> power_watts = {};
  std::optional<double> temperature_celsius = {};
  std::optional<std::string> throttling = {};
  std::optional<std::string> reason = {};  // Why the card did not pass. See JudgedCard::reason.
};

// WindowFigures are the figures of one host in one window.
struct WindowFigures {
  std::string time;  // When the window opened, in fleet::kTimeFormat.
  Finding finding = {};
  int64_t proofs = 0;
  double seconds = 0;        // The time that the host had for its work.
  double uptime = 0;         // The share of the window in which the host answered.
  double doubt_seconds = 0;  // How long we may have missed the host's work (fleet/attendance.h).
  std::optional<std::string> reason = {};  // Why the host did not pass.
  std::vector<CardFigures> cards = {};     // The cards that the host listed in this window.
};

struct History {
  // `devices` has every card that the host has ever listed, each with its latest report.
  std::vector<ReportedDevice> devices = {};
  std::vector<WindowFigures> windows = {};  // The oldest window is first.
};

// AddWindow appends the host's figures from an audit whose results have been filled in. From one
// window to the next, a card is recognised by its prover and its UUID. A card without a UUID is
// recognised by its position in the list of devices.
void AddWindow(const Audit& audit, size_t host, History& history);

// FiguresOf returns a card's figures in a window, or null if the host did not list that card then.
const CardFigures* FiguresOf(const WindowFigures& window, size_t device);

}  // namespace spherepow::audit
