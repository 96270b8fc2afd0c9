// A ProofFilter takes everything that one prover sends, and keeps the proofs that can count. Here a
// "claim" is a proof as the prover sent it, before any check.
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

// We keep separate counts for at most this many devices of one prover.
inline constexpr size_t kMostDevices = 64;

struct ProofFilter {
  // The first three members are what the prover was asked for. Nothing that the prover says changes
  // them.
  double r_target = 0;
  std::string arithmetic = {};
  NonceSplit split = {};
  // `room` is how many more proofs the participant's provers may deliver together. It limits the
  // memory that a flood of proofs can take.
  std::shared_ptr<int64_t> room = {};

  // A claim is admissible if its nonce and its distance are in range. `proofs` maps each nonce to
  // its distance. If a nonce has several admissible claims, the first one counts.
  absl::btree_map<int64_t, double> proofs = {};
  int64_t repeats = 0;
  int64_t dropped = 0;
  int64_t late = 0;               // How many claims were admissible, but came too late.
  bool cut_off = false;           // Whether a claim was dropped because `room` had run out.
  std::string first_reason = {};  // Why the first dropped claim was dropped. Safe to print.

  // These three members say which device found what, according to the prover. They stay valid after
  // `proofs` has been cleared.
  std::array<int64_t, kMostDevices> device_proofs = {};  // How many proofs each device found.
  std::array<int64_t, kMostDevices> device_late = {};    // How many of `late` each device found.
  // `later_devices` lists the nonces that were found by a device other than device 0. It maps each
  // such nonce to the device's index.
  absl::btree_map<int64_t, uint8_t> later_devices = {};

  // Add keeps or drops each claim. devices[i] is the device that found claims[i]. If `devices` is
  // too short, the remaining claims count for device 0.
  void Add(std::span<const Proof> claims, std::string_view claimed_arithmetic, bool in_time = true,
           std::span<const uint32_t> devices = {});
  size_t DeviceOf(int64_t nonce) const;
  void Drop(int64_t count, std::string_view reason);
};

}  // namespace spherepow::fleet
