// How a verifier is set up, and what it reports about itself.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/device/supervisor.h"
#include "common/protocol/proofs.h"

namespace spherepow {

// The engines with which a verifier uses one device.
struct DeviceEngines {
  std::shared_ptr<Engine> engine;
  // The second engine confirms the first one's results when no other device can.
  std::shared_ptr<Engine> second_engine = {};
};

struct VerifierOptions {
  LoadOptions load = {};  // The verifier ignores load.cancelled.
  // How many models each device keeps. A model that is loaded to confirm a fraud counts too.
  int64_t models = 2;
  // The verifier holds at most `queue_size` requests at a time, with at most `queue_proofs` proofs
  // in all. A request that would exceed either limit gets ResourceExhausted, unless it is the only
  // request of its tier.
  int64_t queue_size = 64;
  int64_t queue_proofs = 4 * kMaxProofs;
  // The most work that one request may need. The unit is the work of one nonce of the shape
  // `mainnet`. 0 means no limit. The default allows fifty `mainnet` samples of the default size,
  // which take about a minute on an H200.
  double max_work = 10'000;
  DeviceOptions devices = {.timeout = absl::Seconds(30)};
};

struct VerifierDeviceStats {
  EngineInfo engine;
  DeviceHealth health = {};
  int64_t nonces = 0;  // The nonces recomputed, not counting the device's checks of itself.
  double busy_seconds = 0;
  int64_t models = 0;  // How many models are in the cache now.
  int64_t loads = 0;
  double load_seconds = 0;  // How long the latest load took.
};

struct VerifierStats {
  int64_t queue_depth = 0;
  // These count the calls of Verify by how they ended.
  int64_t honest = 0;
  int64_t fraud = 0;
  int64_t could_not_verify = 0;
  int64_t bad_input = 0;
  int64_t overloaded = 0;
  int64_t cancelled = 0;  // Calls that the caller cancelled, as it no longer needed the verdict.
  std::vector<VerifierDeviceStats> devices;
};

}  // namespace spherepow
