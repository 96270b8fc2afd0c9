// Keeps, of all that one prover sends, what can count.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "common/protocol/nonce_split.h"
#include "common/protocol/round.h"

namespace spherepow::fleet {

// Of one prover, so many devices are told apart.
inline constexpr size_t kMostDevices = 64;

struct ProofFilter {
  // What the prover was asked for. Nothing that a prover says changes these.
  double r_target = 0;
  std::string arithmetic = {};
  NonceSplit split = {};
  // How many more proofs its participant may deliver, so that a flood takes no more memory.
  std::shared_ptr<int64_t> room = {};

  absl::btree_map<int64_t, double> proofs = {};  // Each nonce with its first admissible claim.
  int64_t repeats = 0;
  int64_t dropped = 0;
  int64_t late = 0;               // The claims that could have counted, had they come in time.
  bool cut_off = false;           // Whether a claim was dropped for want of room.
  std::string first_reason = {};  // Why the first proof was dropped. Safe to print.

  // These three say which device found what, as the prover tells it. They outlast `proofs`.
  std::array<int64_t, kMostDevices> device_proofs = {};  // How many proofs each device found.
  std::array<int64_t, kMostDevices> device_late = {};    // How many of `late` each device found.
  // The device that found each nonce. The nonces of device 0 are left out.
  absl::btree_map<int64_t, uint8_t> later_devices = {};

  // `devices` has the device of each claim. A claim without one is the first device's.
  void Add(std::span<const Proof> claims, std::string_view claimed_arithmetic, bool in_time = true,
           std::span<const uint32_t> devices = {});
  size_t DeviceOf(int64_t nonce) const;
  void Drop(int64_t count, std::string_view reason);
};

}  // namespace spherepow::fleet
