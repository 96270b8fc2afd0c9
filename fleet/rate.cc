#include "fleet/rate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/protocol/difficulty.h"

namespace spherepow::fleet {
namespace {

// ln 40: each end of the interval is wrong at most once in 40 times.
constexpr double kSurprise = 3.6888794541139363;
constexpr double kSteepestTilt = 20;

// With K proofs among n nonces and ψ(θ) = ln(1 + p·(e^θ − 1)), exp(θ·K − n·ψ(θ)) is a martingale of
// mean 1. By Ville's inequality it ever reaches 40 at most once in 40 times, so it tests a rate at
// whatever moment the count was cut off. The tilt θ may depend on that rate and on the window's
// terms, but on nothing that the prover did.
class RateTest {
 public:
  explicit RateTest(const Count& count)
      : count_(count),
        surprise_(kSurprise + std::log(static_cast<double>(count.tries))),
        pass_rate_(count.pass_rate),
        proofs_(static_cast<double>(count.proofs)),
        seconds_(count.seconds),
        most_nonces_(count.most_nonces > 0 ? static_cast<double>(count.most_nonces)
                                           : std::numeric_limits<double>::infinity()) {}

  bool has_evidence() const { return pass_rate_ > 0 && seconds_ > 0; }
  double estimate() const { return proofs_ / (pass_rate_ * seconds_); }

  // X true proofs that are padded to K pass a sample of s with a chance of at most (X/K)^s, which
  // is below exp(θ·(X − K)) if θ·K ≤ s. So with a tilt that small the same test covers fakes too.
  bool HasTooManyProofsFor(double rate) const {
    if (!count_.sample_size) return Refutes(rate, BestTilt(rate));
    const double room = static_cast<double>(*count_.sample_size) - surprise_;
    const double longest = std::max(seconds_, count_.longest_seconds);
    const double limit = std::log1p(std::expm1(room / NoncesIn(longest, rate)) / pass_rate_);
    return room > 0 && Refutes(rate, std::min(BestTilt(rate), limit));
  }

  bool HasTooFewProofsFor(double rate) const { return Refutes(rate, -BestTilt(rate)); }

 private:
  double NoncesIn(double seconds, double rate) const {
    return std::min(most_nonces_, rate * seconds);
  }

  // The tilt that tests a rate best, if the prover works as long as it is asked to.
  double BestTilt(double rate) const {
    const double variance = NoncesIn(count_.asked_seconds, rate) * pass_rate_ * (1 - pass_rate_);
    return std::min(kSteepestTilt, std::log1p(std::sqrt(2 * surprise_ / variance)));
  }

  bool Refutes(double rate, double tilt) const {
    return tilt * proofs_ - rate * seconds_ * std::log1p(pass_rate_ * std::expm1(tilt)) >=
           surprise_;
  }

  const Count& count_;
  double surprise_;
  double pass_rate_;
  double proofs_;
  double seconds_;
  double most_nonces_;
};

// Narrows down to the edge of the refuted rates, and returns the refuted side of it.
double Bisect(double refuted, double possible, const auto& is_refuted) {
  for (int step = 0; step < 64; ++step) {
    const double middle = (refuted + possible) / 2;
    (is_refuted(middle) ? refuted : possible) = middle;
  }
  return refuted;
}

ProvenRate RateWith(const Terms& terms, const Window& window, const Entry& entry, int64_t proofs,
                    int64_t late_proofs, std::optional<int64_t> sample_size, Leeway leeway) {
  const Count count = {.proofs = proofs,
                       .seconds = entry.seconds,
                       .pass_rate = PassRate(terms.shape.vocab_size, entry.r_target),
                       .asked_seconds = terms.seconds,
                       .longest_seconds = terms.seconds + terms.grace_seconds,
                       .sample_size = sample_size,
                       .most_nonces = entry.count};
  const RateTest test(count);
  if (!test.has_evidence() || entry.verdict == Outcome::kFraud) return {};
  Count most = count;
  most.proofs += late_proofs;
  most.tries = leeway.tries;
  // The prover was told to stop when the window closed, so it need not have worked any longer.
  if (terms.format > 2) {
    most.seconds = std::min(entry.seconds, LengthOf(terms, window)) - entry.doubt_seconds;
  }
  const double high = UpperEnd(most) * (leeway.rechecked ? 1 + count.pass_rate : 1);
  if (entry.verdict != Outcome::kHonest) return {.high = high};
  const auto too_many = [&](double rate) { return test.HasTooManyProofsFor(rate); };
  return {test.estimate(), Bisect(0, test.estimate(), too_many), high};
}

}  // namespace

double UpperEnd(const Count& count) {
  const RateTest test(count);
  if (!test.has_evidence()) return std::numeric_limits<double>::infinity();
  const auto too_few = [&](double rate) { return test.HasTooFewProofsFor(rate); };
  double beyond = test.estimate() + 1 / count.seconds;
  while (!too_few(beyond) && beyond < std::numeric_limits<double>::max() / 4) beyond *= 2;
  return Bisect(beyond, test.estimate(), too_few);
}

ProvenRate RateOf(const Terms& terms, const Window& window, const Entry& entry, Leeway leeway) {
  if (terms.format == 1) {
    return ScoreInterval(entry.weight, PassRate(terms.shape.vocab_size, entry.r_target),
                         entry.seconds);
  }
  return RateWith(terms, window, entry, entry.delivered, entry.late_proofs, terms.sample_size,
                  leeway);
}

ProvenRate ShareOf(const Terms& terms, const Window& window, const Entry& entry, int64_t proofs,
                   int64_t late_proofs, Leeway leeway) {
  return RateWith(terms, window, entry, proofs, late_proofs, std::nullopt, leeway);
}

ProvenRate ScoreInterval(int64_t weight, double pass_rate, double seconds) {
  if (weight <= 0 || pass_rate <= 0 || seconds <= 0) return {};
  constexpr double kZ = 1.959963984540054;
  // The means m for which (weight − m)² = z² · m · (1 − pass_rate).
  const auto proofs = static_cast<double>(weight);
  const double shift = kZ * kZ * (1 - pass_rate) / 2;
  const double reach = std::sqrt(shift * (2 * proofs + shift));
  const double scale = 1 / (pass_rate * seconds);
  return {proofs * scale, (proofs + shift - reach) * scale, (proofs + shift + reach) * scale};
}

bool IsPlausibleCount(int64_t proofs, int64_t nonces, double pass_rate) {
  const double expected = static_cast<double>(nonces) * pass_rate;
  return static_cast<double>(proofs) >= 0.9 * expected - 5 * std::sqrt(expected * (1 - pass_rate));
}

}  // namespace spherepow::fleet
