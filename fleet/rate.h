// The rate that a count of proofs shows (docs/epoch.md).
#pragma once

#include <cstdint>
#include <optional>

#include "fleet/evidence.h"

namespace spherepow::fleet {

// Nonces a second, and the ends of its 95% confidence interval.
struct ProvenRate {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// Proofs that were counted, and the terms that they were counted on.
struct Count {
  int64_t proofs = 0;
  double seconds = 0;  // The time in which they were found.
  double pass_rate = 0;
  double asked_seconds = 0;    // How long the prover was asked to work.
  double longest_seconds = 0;  // The same with the grace.
  // How many of the proofs were checked. Without a value, none of them is a fake.
  std::optional<int64_t> sample_size = {};
  int64_t most_nonces = 0;  // How many nonces the prover was given, or 0 for any number.
  int64_t tries = 1;        // See Leeway.
};

// What the upper end of a rate allows for in a burn-in, beyond what it always does.
struct Leeway {
  // The number of windows that can each fail the same host. Chance puts the upper end under the
  // true rate in any of those windows at most once in 40 times.
  int64_t tries = 1;
  // Whether the prover was asked to compute each proof twice. That work is credited to it.
  bool rechecked = false;
};

// The upper end of a count's 95% interval, in nonces a second. With no time, it is infinite.
double UpperEnd(const Count& count);

// The lower end is above the true rate at most once in 40 times, whenever the prover chooses to
// stop and however many fakes it adds. Only an honest entry has an estimate and a lower end, and
// all is 0 for fraud. The upper end credits the participant with its late proofs, and leaves out
// the time that is in doubt. It is infinite if all the time is. The entry must pass CheckWindow.
ProvenRate RateOf(const Terms& terms, const Window& window, const Entry& entry, Leeway leeway = {});

// Returns the rate of one device, which found `proofs` of the entry's proofs and `late_proofs` of
// its late ones. The interval allows for chance but not for fakes, since only the entry's total is
// sampled.
ProvenRate ShareOf(const Terms& terms, const Window& window, const Entry& entry, int64_t proofs,
                   int64_t late_proofs, Leeway leeway = {});

// What a record of format 1 shows: the score interval of a binomial's unknown number of trials,
// which allows for neither. All 0 without weight.
ProvenRate ScoreInterval(int64_t weight, double pass_rate, double seconds);

// Whether so many nonces can give so few proofs, by chance or since the law is only approximate.
bool IsPlausibleCount(int64_t proofs, int64_t nonces, double pass_rate);

}  // namespace spherepow::fleet
