// What provers can and cannot do to a window and to each other, on a simulated clock.
#include "fleet/window.h"
#include "absl/strings/str_cat.h"
#include "common/protocol/difficulty.h"
#include "fleet/rate.h"
#include "fleet/replay.h"
#include "fleet/rules.h"
#include "fleet/warm_up.h"
#include "tests/fleet/simulated_fleet.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using namespace fleet;
using absl::Milliseconds;
using absl::Seconds;
using ::testing::HasSubstr;

class Windows : public ::testing::Test, protected SimulatedFleet {
 protected:
  Windows() {
    plan_.shape = *PresetShape("tiny");
    plan_.timing = {.window = Seconds(80), .grace = Seconds(5), .clock = &clock};
  }

  // Runs one more window, which must replay.
  const Window& RunOne() {
    window_ = {absl::StrCat("hash ", window_.block_height), window_.block_height + 1};
    for (const Participant& participant : fleet.participants) {
      window_.entries.push_back({participant.name, r_target_, count_});
    }
    EXPECT_OK(RunWindow(plan_, fleet, key_, window_).status());
    EXPECT_OK(CheckWindow(TermsOf(plan_, fleet), window_, key_.public_key()));
    return window_;
  }

  // Warms up for the next window.
  std::vector<WarmUpResult> Warm() {
    return WarmUp(TermsOf(plan_, fleet), {absl::StrCat("hash ", window_.block_height)}, fleet,
                  plan_.timing);
  }

  ProvenRate Rate(const Entry& entry) const {
    return RateOf(TermsOf(plan_, fleet), window_, entry);
  }

  // Of 1000 provers that do 1000 nonces a second and quit as soon as that looks like more, how many
  // get an interval that lies above their rate.
  int CountOverratedQuitters(Behaviour behaviour) {
    r_target_ = *TargetForPassRate(256, 0.01);
    plan_.timing.window = plan_.timing.grace = Seconds(1);
    behaviour.message_interval = Milliseconds(50);
    for (int i = 0; i < 1000; ++i) Join(absl::StrCat(i), behaviour);
    const std::vector<Entry>& entries = RunOne().entries;
    EXPECT_GT(std::ranges::count(entries, Outcome::kHonest, &Entry::verdict), 990);
    return std::ranges::count_if(entries, [&](const Entry& e) { return Rate(e).low > 1000; });
  }

  const SigningKey key_ = *SigningKey::Generate();
  WindowPlan plan_;
  double r_target_ = *TargetForPassRate(256, 0.05);
  int64_t count_ = 0;
  Window window_;
};

TEST_F(Windows, KeepAFaultThatOnlyTheRoundsStatusStillShows) {
  SimulatedProver& prover = Join("healed", {});
  plan_.timing.progress = [&](const Activity& activity) {
    if (activity.elapsed > Seconds(79)) prover.status.faults = {{0, "two results"}};
  };
  Window window = {"hash", 1};
  window.entries.push_back({"healed", r_target_, count_});
  EXPECT_THAT(RunWindow(plan_, fleet, key_, window).value()[0].faults,
              ::testing::ElementsAre(::testing::Pair(0, "two results")));
}

bool LooksLucky(int64_t proofs, double pass_rate, double seconds) {
  return ScoreInterval(proofs, pass_rate, seconds).low > 1000;
}

// Each of its messages takes the reader as long as the largest legal one does, and it has no end of
// them.
const Behaviour kFlood = {.rate = 0,
                          .message_interval = {},
                          .stop_delay = absl::Hours(1),
                          .message_cost = Milliseconds(20)};
const Behaviour kTalkative = {.message_interval = Milliseconds(100), .message_size = 10};

TEST_F(Windows, AParticipantWith64FloodingProversCostsAnHonestOneNoProof) {
  Join("floods", kFlood, 64);
  const SimulatedProver& honest = Join("honest", kTalkative);
  const Entry& entry = RunOne().entries[1];
  EXPECT_EQ(entry.proofs, honest.found);
  EXPECT_EQ(entry.problem, "");
  EXPECT_NEAR(Rate(entry).estimate, 1000, 50);
}

TEST_F(Windows, NorDo64FloodingParticipants) {
  for (int i = 0; i < 64; ++i) Join(absl::StrCat(i), kFlood);
  const SimulatedProver& honest = Join("honest", kTalkative);
  const Entry& entry = RunOne().entries[64];
  EXPECT_EQ(entry.proofs, honest.found);
  EXPECT_LT(entry.seconds, 80.5);
}

TEST_F(Windows, ADelayOfOursMovesNoDeadlineAndCostsNoProofThatCameInTime) {
  Delay(plan_.timing, Seconds(79), Seconds(30));
  Join("works on", {.stop_delay = absl::Hours(1)});
  const Window& window = RunOne();
  const Entry& entry = window.entries[0];
  EXPECT_EQ(window.window_seconds, 80);
  EXPECT_NEAR(window.paused_seconds, 6, 0.3);
  EXPECT_NEAR(entry.seconds, 85, 0.3);
  EXPECT_LE(entry.proofs.back().nonce, 85'000);
  EXPECT_GT(entry.proofs.back().nonce, 84'500);
  EXPECT_GT(entry.late_proofs, 0);
  EXPECT_EQ(entry.down_seconds, 0);
}

TEST_F(Windows, EveryStartHasADurationThatEndsSoonAfterItIsNeeded) {
  const SimulatedProver& prover = Join("a", {});
  Warm();
  RunOne();
  ASSERT_EQ(prover.starts.size(), 3);
  EXPECT_EQ(prover.starts[0].duration, Seconds(66));
  EXPECT_EQ(prover.starts[2].duration, Seconds(86));
}

TEST_F(Windows, AProverThatIsSlowToSendItsFirstMessageStillFinishesItsCount) {
  count_ = 20'000;
  Join("stays quiet", {.load_time = Seconds(15), .stream_delay = Seconds(14)});
  EXPECT_NEAR(RunOne().entries[0].seconds, 35, 0.3);
}

TEST_F(Windows, AnInterruptedWindowIsJudgedAsFarAsItWent) {
  Join("a", {});
  plan_.timing.interrupted = [&, end = clock.Now() + Seconds(30)] { return clock.Now() >= end; };
  const Window& window = RunOne();
  EXPECT_TRUE(window.interrupted);
  EXPECT_NEAR(window.window_seconds, 30, 0.1);
  EXPECT_EQ(window.entries[0].verdict, Outcome::kHonest);
  EXPECT_NEAR(Rate(window.entries[0]).estimate, 1000, 100);
}

TEST_F(Windows, AFloodOfFakesAddsOnlyItsSampleToTheRecord) {
  Join("floods", {.rate = 4000, .fake_share = 0.9});
  Join("pads", {.fake_share = 0.2});
  const Entry& entry = RunOne().entries[0];
  EXPECT_EQ(window_.entries[1].verdict, Outcome::kFraud);
  EXPECT_EQ(DigestOf(window_.entries[1].proofs), window_.entries[1].digest);
  EXPECT_EQ(entry.verdict, Outcome::kFraud);
  EXPECT_GT(entry.delivered, 120'000);
  EXPECT_EQ(entry.proofs.size(), kDefaultSampleSize);
}

TEST_F(Windows, SayingFinishedDoesNotStopTheClock) {
  Join("quits", {.quits = [](int64_t proofs, double, double) { return proofs > 0; }});
  const Entry& entry = RunOne().entries[0];
  EXPECT_EQ(entry.seconds, 80);
  EXPECT_LT(Rate(entry).high, 10);
  EXPECT_THAT(entry.problem, HasSubstr("ended its search before the window closed"));
}

TEST_F(Windows, OnlyACountWithItsProofsStopsTheClock) {
  count_ = 10'000;
  Join("quits", {.quits = [](int64_t proofs, double, double) { return proofs > 0; }});
  Join("finishes", {});
  const Window& window = RunOne();
  EXPECT_EQ(window.entries[0].seconds, 80);
  EXPECT_THAT(window.entries[0].problem, HasSubstr("too few proofs"));
  EXPECT_NEAR(window.entries[1].seconds, 10, 0.1);
  EXPECT_NEAR(window.window_seconds, 10, 0.1);
}

TEST_F(Windows, QuittingWhenLuckyOverratesAtMostOneProverIn40) {
  EXPECT_LE(CountOverratedQuitters({.stop_delay = Seconds(1), .quits = LooksLucky}), 25);
}

TEST_F(Windows, NorDoesQuittingInTheGrace) {
  const auto lucky_in_grace = [](int64_t proofs, double pass_rate, double seconds) {
    return seconds > 1 && LooksLucky(proofs, pass_rate, seconds);
  };
  EXPECT_LE(CountOverratedQuitters({.stop_delay = Seconds(1), .quits = lucky_in_grace}), 25);
}

TEST_F(Windows, NorDoesQuittingACount) {
  count_ = 1000;
  EXPECT_LE(CountOverratedQuitters({.quits = LooksLucky}), 25);
}

TEST_F(Windows, StaysOpenForAProverThatRestartsAndRecordsItsOutage) {
  const SimulatedProver& prover = Join("a", {.down_from = Seconds(12), .down_until = Seconds(42)});
  const Window& window = RunOne();
  EXPECT_GE(window.window_seconds, 80);
  EXPECT_EQ(window.entries[0].proofs, prover.found);
  EXPECT_NEAR(window.entries[0].down_seconds, 30, 0.5);
  EXPECT_THAT(window.entries[0].problem, HasSubstr("it was down for 30."));
}

TEST_F(Windows, AFrozenProverIsDownAndAQuietOneIsNot) {
  Join("frozen", {.down_from = Seconds(10), .down_until = Seconds(30), .freezes = true});
  Join("frozen for good", {.down_from = Seconds(60), .freezes = true});
  Join("quiet", {.message_interval = Seconds(50)});
  const Window& window = RunOne();
  EXPECT_NEAR(window.entries[0].down_seconds, 20, 0.5);
  EXPECT_NEAR(window.entries[1].down_seconds, 20, 0.5);
  EXPECT_EQ(window.entries[2].down_seconds, 0);
}

TEST_F(Windows, ADeadProverIsDownForAllOfTheWindowWhichClosesEarly) {
  Join("dead", {.down_from = {}});
  const Window& window = RunOne();
  EXPECT_EQ(window.entries[0].down_seconds, 80);
  EXPECT_LT(window.window_seconds, 11);
}

TEST_F(Windows, ANewIdAtAnAddressHasItsNameLookedUpAgainBeforeItIsStarted) {
  SimulatedProver& prover = Join("a", {});
  prover.id = "removed";
  EXPECT_GT(RunOne().entries[0].weight, 0);
  EXPECT_EQ(prover.reconnections, 0);
  prover.id = "a replacement";
  EXPECT_GT(RunOne().entries[0].weight, 0);
  EXPECT_EQ(prover.reconnections, 1);
}

TEST_F(Windows, ARivalThatShowsAProversIdFirstCostsItNothing) {
  Join("rival", {}).id = "copied";
  SimulatedProver& honest = Join("honest", {});
  honest.id = "copied";
  const Entry& entry = RunOne().entries[1];
  EXPECT_GT(entry.weight, 3000);
  EXPECT_EQ(entry.proofs, honest.found);
  EXPECT_EQ(entry.down_seconds, 0);
  EXPECT_EQ(SharedProverIds(window_)[1].at(0).other, 0);
}

TEST_F(Windows, AWarmUpTakesLoadingOutOfTheTimeAndGivesNothingAway) {
  plan_.timing.window = Seconds(10);
  const SimulatedProver& prover = Join("a", {.load_time = Seconds(30)});
  Warm();
  const Entry& entry = RunOne().entries[0];
  EXPECT_NEAR(prover.status.nonces_checked, 10'000, 50);
  EXPECT_NEAR(entry.seconds, 10, 0.05);
  ASSERT_EQ(prover.starts.size(), 3);
  EXPECT_TRUE(prover.starts[1].load_only);
  for (const int i : {0, 1}) EXPECT_EQ(prover.starts[i].round.public_key, "warm-up");
}

TEST_F(Windows, AProverThatNeverLoadsDelaysTheOthersOnlyByTheWarmUp) {
  plan_.timing.window = Seconds(10);
  Join("stalls", {.load_time = absl::Hours(1)});
  Join("works", {});
  const absl::Time start = clock.Now();
  const std::vector<WarmUpResult> warm_ups = Warm();
  EXPECT_TRUE(warm_ups[0].late);
  EXPECT_FALSE(warm_ups[1].late);
  const Window& window = RunOne();
  EXPECT_GT(window.entries[1].weight, 400);
  EXPECT_EQ(window.entries[1].problem, "");
  EXPECT_LT(clock.Now() - start, Seconds(71));
}

TEST_F(Windows, AnInterruptedWarmUpStopsTheProvers) {
  const SimulatedProver& prover = Join("a", {.load_time = Seconds(30)});
  plan_.timing.interrupted = [&] { return !prover.starts.empty(); };
  Warm();
  EXPECT_EQ(prover.status.phase, Phase::kStopped);
}

}  // namespace
}  // namespace spherepow::testing
