// Random fleets under random trouble, held to the odds that the manual states.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdio>
#include <map>

#include "absl/strings/str_cat.h"
#include "audit/finding.h"
#include "audit/reasons.h"
#include "common/protocol/difficulty.h"
#include "common/protocol/profile.h"
#include "common/protocol/stream.h"
#include "fleet/window.h"
#include "tests/fleet/simulated_fleet.h"

namespace spherepow::testing {
namespace {

using absl::Seconds;
using audit::Result;

#ifdef __SANITIZE_ADDRESS__
constexpr int kFleets = 120;  // Each fleet takes about 15 times as long under the sanitizers.
#else
constexpr int kFleets = 2000;
#endif
constexpr double kClaimedRate = 500;  // Nonces a second.

class Trouble {
 public:
  explicit Trouble(int seed) : stream_(MakeStream(absl::StrCat("trouble ", seed), 1)) {}

  double Between(double least, double most) { return least + (most - least) * stream_.Uniform(); }
  bool OneIn(int times) { return stream_.Uniform() * times < 1; }

  // Most stretches are short, and some outlast the window.
  std::pair<absl::Duration, absl::Duration> Stretch() {
    const absl::Duration from = Seconds(Between(0.1, 21));
    return {from, from + Seconds(std::pow(10, Between(-1, 1.7)))};
  }

  Behaviour ForHost(double share_of_claim) {
    Behaviour host = {.rate = share_of_claim * kClaimedRate};
    if (OneIn(3)) host.batch = Seconds(std::pow(10, Between(-1, 1.6)));
    if (OneIn(3)) std::tie(host.down_from, host.down_until) = Stretch();
    if (OneIn(3)) std::tie(host.cut_from, host.cut_until) = Stretch();
    if (OneIn(10)) host.message_size = 10;
    host.drops_batch = OneIn(2);
    host.freezes = OneIn(2);
    host.cut_breaks = OneIn(2);
    if (share_of_claim < 1 && OneIn(2)) host.stop_delay = absl::Hours(1);
    return host;
  }

 private:
  Pcg64 stream_;
};

// Each fleet has an honest host at its claim, one that is just under the bar, and one at a third.
constexpr double kShares[] = {1, 0.895, 1.0 / 3};

audit::Audit AuditOf(int seed, const fleet::SigningKey& key) {
  static const double r_target = *TargetForPassRate(256, 0.15);
  Trouble trouble(seed);
  SimulatedFleet hosts;
  fleet::WindowPlan plan = {.shape = *PresetShape("tiny"), .timing = {.window = Seconds(20)}};
  plan.timing.clock = &hosts.clock;
  // Longer ticks only make the test quicker.
  plan.timing.interrupted = [&] {
    hosts.clock.Advance(absl::Milliseconds(90));
    return false;
  };
  // The auditor's thread stalls, or its process is paused, or its machine sleeps and loses its
  // links.
  const bool delayed = trouble.OneIn(3);
  const bool deaf = delayed && !trouble.OneIn(3);
  const auto [from, until] = trouble.Stretch();
  if (delayed) hosts.Delay(plan.timing, from, until - from);

  audit::Audit audit = {.signer = "", .tolerance = 0.1, .hosts = {}, .evidence = {}};
  fleet::Window window = {absl::StrCat("hash ", seed)};
  const double claim = kClaimedRate * OperationsPerNonce(plan.shape, plan.profile) / 1e12;
  for (const double share : kShares) {
    Behaviour host = trouble.ForHost(share);
    if (deaf)
      std::tie(host.cut_from, host.cut_until) =
          std::pair(from, until + Seconds(trouble.Between(0, 3)));
    hosts.Join(absl::StrCat(share), host);
    audit.hosts.push_back(
        {absl::StrCat(share), {.text = "a rate", .tops = claim, .slow_tops = claim}});
    window.entries.push_back({absl::StrCat(share), r_target});
  }
  EXPECT_TRUE(RunWindow(plan, hosts.fleet, key, window).ok());
  audit.evidence = {"", TermsOf(plan, hosts.fleet), {window}};
  return audit;
}

TEST(AuditProperty, NoTroubleBlamesAnHonestHostOrPassesASlowOne) {
  const fleet::SigningKey key = *fleet::SigningKey::Generate();
  std::map<Result, int> results[std::size(kShares)];
  int above = 0;
  int below = 0;
  for (int seed = 0; seed < kFleets; ++seed) {
    audit::Audit audit = AuditOf(seed, key);
    for (size_t i = 0; i < std::size(kShares); ++i) {
      const audit::Finding finding = audit.hosts[i].finding = JudgeHost(audit, i).finding;
      const double truth = kShares[i] * audit.hosts[i].claim.tops;
      ++results[i][finding.result];
      above += finding.tops_low > truth ? 1 : 0;
      below += finding.tops_high < truth ? 1 : 0;
      // Chance cannot put a rate 10% off, which is four standard deviations.
      if (i == 0) {
        EXPECT_NE(finding.result, Result::kSlow)
            << "seed " << seed << ", doubt " << audit.entry(i).doubt_seconds
            << " s: " << ReasonFor(audit, i);
      }
    }
  }
  for (size_t i = 0; i < std::size(kShares); ++i) {
    std::printf("at %.1f%% of the claim:", 100 * kShares[i]);
    for (const Result result : audit::kResults)
      std::printf(" %d %s", results[i][result], ResultName(result));
    std::printf("\n");
    EXPECT_EQ(results[i][Result::kFraud], 0);
  }
  std::printf("of %d intervals, %d lie above the true rate and %d below it\n", 3 * kFleets, above,
              below);
  EXPECT_LE(results[1][Result::kPass], kFleets / 40);
  EXPECT_EQ(results[2][Result::kPass], 0);
  EXPECT_LE(above, 3 * kFleets / 40);
  EXPECT_LE(below, 3 * kFleets / 40);
  // Calling everything inconclusive would also meet the limits above.
  EXPECT_GT(results[0][Result::kPass], kFleets / 4);
  EXPECT_GT(results[2][Result::kSlow], kFleets / 2);
}

}  // namespace
}  // namespace spherepow::testing
