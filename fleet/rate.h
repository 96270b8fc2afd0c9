// The rate that a count of proofs shows (docs/epoch.md).
#pragma once

#include <cstdint>
#include <optional>

#include "fleet/evidence.h"

namespace spherepow::fleet {

// A ProvenRate is a rate in nonces a second, with the ends of its 95% confidence interval.
struct ProvenRate {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// A Count is a number of proofs, with the conditions under which they were found.
struct Count {
  int64_t proofs = 0;
  double seconds = 0;          // The time in which the proofs were found.
  double pass_rate = 0;        // The chance that a nonce gives a proof.
  double asked_seconds = 0;    // How long the prover was asked to work.
  double longest_seconds = 0;  // asked_seconds plus the grace period.
  // `sample_size` is how many of the proofs were checked. If it is unset, all proofs are assumed to
  // be real.
  std::optional<int64_t> sample_size = {};
  int64_t most_nonces = 0;  // How many nonces the prover was given, or 0 for no limit.
  int64_t tries = 1;        // See Leeway::tries.
};

// Leeway raises the upper end of a rate's interval in a burn-in. The default leaves it unchanged.
struct Leeway {
  // `tries` is the number of windows in which the same host is tested. Each is a chance to fail by
  // bad luck, so the upper end is raised. The chance that it falls under the true rate in any of
  // the windows then stays at most 1 in 40.
  int64_t tries = 1;
  // `rechecked` is true if the prover was asked to compute each proof twice. The upper end then
  // includes that extra work.
  bool rechecked = false;
};

// UpperEnd returns the upper end of a count's 95% interval, in nonces a second. It is infinite if
// count.seconds is 0.
double UpperEnd(const Count& count);

// RateOf returns a participant's rate. The entry must pass CheckWindow.
//
// The lower end exceeds the true rate at most once in 40 times. That holds whenever the prover
// chooses to stop, and however many fake proofs it adds. The upper end counts the late proofs too,
// and leaves out Entry::doubt_seconds. It is infinite if that leaves no time.
//
// An entry that is unverified or has no proofs gets only an upper end. For fraud, all three figures
// are 0.
ProvenRate RateOf(const Terms& terms, const Window& window, const Entry& entry, Leeway leeway = {});

// ShareOf returns the rate of one device. `proofs` and `late_proofs` are that device's part of the
// entry's counts. The interval allows for chance but not for fake proofs, because the sample is
// drawn from the whole entry and not from each device.
ProvenRate ShareOf(const Terms& terms, const Window& window, const Entry& entry, int64_t proofs,
                   int64_t late_proofs, Leeway leeway = {});

// ScoreInterval returns the rate as records of format 1 compute it. It is the score interval for
// the unknown number of trials of a binomial distribution. Unlike RateOf, it allows neither for a
// prover that chooses when to stop nor for fake proofs. All three figures are 0 if `weight` is 0.
ProvenRate ScoreInterval(int64_t weight, double pass_rate, double seconds);

// IsPlausibleCount returns false if `proofs` is too few to have come from `nonces` nonces. It
// allows for chance, and for `pass_rate` being only approximate.
bool IsPlausibleCount(int64_t proofs, int64_t nonces, double pass_rate);

}  // namespace spherepow::fleet
