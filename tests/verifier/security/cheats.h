// These provers cheat by skipping parts of the model, so that tests can measure what a cheat gains.
// An honest prover runs the whole model on each numbered input (nonce), and gets a distance. A
// nonce passes if its distance is below the round's r_target.
#pragma once

#include <cstdint>
#include <vector>

#include "common/arithmetic/scalar.h"
#include "common/engine/reference/weights.h"
#include "common/protocol/round.h"

namespace spherepow::testing {

enum class Shortcut {
  kNone,
  kSkipAllLayers,
  kSkipLastLayer,
  kDropAttention,
  // Only the last position of the sequence goes through the layers, and it attends only to itself.
  kLastPositionOnly,
};

// A Cheat computes distances like the reference engine, except for its shortcut. Under the `sealed`
// profile, an honest prover hashes the last layer's output. A Cheat hashes the output of its
// shortcut instead.
class Cheat {
 public:
  Cheat(const Round& round, Shortcut shortcut);

  double Distance(int64_t nonce) const;

  // Search returns the nonces from 0 to `count` − 1 that pass according to the cheat's Distance.
  std::vector<Proof> Search(int64_t count) const;

 private:
  void RunLayer(const LayerTensors& layer, std::span<Half> rows) const;

  Round round_;
  Shortcut shortcut_;
  reference::Weights weights_;
  std::vector<Pair> rotation_;
  std::vector<double> target_;
};

// Screen uses `shortcut` as a cheap filter on the nonces 0 to `count` − 1. It picks the nonces that
// pass with the shortcut, and runs the whole model only on those. A Screening is the result of
// Screen.
struct Screening {
  int64_t picks = 0;
  std::vector<Proof> proofs;  // These picks really pass. Their distances are the true ones.
};
Screening Screen(const Round& round, Shortcut shortcut, int64_t count);

}  // namespace spherepow::testing
