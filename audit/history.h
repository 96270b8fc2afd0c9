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

// One card in one window.
struct CardFigures {
  int64_t device = 0;  // The card's place in History::devices.
  Card card = {};
  // These three readings are the host's word.
  std::optional<double> power_watts = {};
  std::optional<double> temperature_celsius = {};
  std::optional<std::string> throttling = {};
  std::optional<std::string> reason = {};  // Why the card did not pass. See JudgedCard::reason.
};

// One host in one window.
struct WindowFigures {
  std::string time;  // When the window opened, in fleet::kTimeFormat.
  Finding finding = {};
  int64_t proofs = 0;
  int64_t recomputed = 0;  // How many of the proofs a verifier found valid.
  double seconds = 0;
  double uptime = 0;  // The share of the window in which the host answered.
  double doubt_seconds = 0;
  std::optional<std::string> reason = {};  // Why the host did not pass.
  std::vector<CardFigures> cards = {};     // The cards that the host listed in this window.
};

struct History {
  std::vector<ReportedDevice> devices = {};  // Every card that the host has listed, as it last did.
  std::vector<WindowFigures> windows = {};   // The oldest window is first.
};

// Adds the host's figures from a judged audit. A card is the same as an earlier window's if it has
// the same place in the same prover's list.
void AddWindow(const Audit& audit, size_t host, History& history);

// Returns a card's figures in a window, or null if the host did not list that card then.
const CardFigures* FiguresOf(const WindowFigures& window, size_t device);

}  // namespace spherepow::audit
