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

// A Leeway raises the upper end of a rate's interval in a burn-in. A default Leeway changes
// nothing.
struct Leeway {
  // `tries` is the number of windows in which the same host is tested. Each window is another
  // chance for the host to fail by bad luck, so the upper end is raised. Over all the windows
  // together, there is then at most a 1 in 40 chance that an upper end is below the true rate.
  int64_t tries = 1;
  // `rechecked` is true if the prover was asked to compute each proof twice. The upper end is then
  // raised, to give the prover credit for that extra work.
  bool rechecked = false;
};

// UpperEnd returns the upper end of a count's 95% interval, in nonces a second. It is infinite if
// count.seconds is 0.
double UpperEnd(const Count& count);

// RateOf returns a participant's rate. The entry must pass CheckWindow.
//
// The chance that the interval's lower end exceeds the true rate is at most 1 in 40. That holds no
// matter when the prover chooses to stop, or how many fake proofs it adds. The upper end is
// generous to the prover: late proofs are counted too, and Entry::doubt_seconds is subtracted from
// the working time. If no working time remains, the upper end is infinite.
//
// If the entry is unverified or has no proofs, `estimate` and `low` are 0. If the verdict is fraud,
// `high` is 0 too.
ProvenRate RateOf(const Terms& terms, const Window& window, const Entry& entry, Leeway leeway = {});

// ShareOf returns the rate of one device. `proofs` and `late_proofs` are that device's part of the
// entry's counts. The interval allows for chance but not for fake proofs, because the sample is
// drawn from the whole entry and not from each device.
ProvenRate ShareOf(const Terms& terms, const Window& window, const Entry& entry, int64_t proofs,
                   int64_t late_proofs, Leeway leeway = {});

// ScoreInterval computes the rate for a record of format 1. `weight` is the number of proofs. From
// `weight`, ScoreInterval estimates how many nonces were tried, using the statistical method called
// the score interval. That method does not allow for fake proofs, or for a prover that chooses when
// to stop. If `weight` is 0, the estimate and both ends are 0.
ProvenRate ScoreInterval(int64_t weight, double pass_rate, double seconds);

// IsPlausibleCount returns false if `proofs` is too few to have come from `nonces` nonces. It
// allows for chance, and for `pass_rate` being only approximate.
bool IsPlausibleCount(int64_t proofs, int64_t nonces, double pass_rate);

}  // namespace spherepow::fleet
