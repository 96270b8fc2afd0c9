// Burn-ins of simulated cards, and one of a real prover whose engine errs.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "audit/burn_in/finding.h"
#include "audit/burn_in/keeping.h"
#include "audit/burn_in/replay.h"
#include "audit/burn_in/run.h"
#include "audit/burn_in/summary.h"
#include "audit/finding.h"
#include "audit/printing.h"
#include "audit/report/report.h"
#include "common/files/text_file.h"
#include "common/protocol/difficulty.h"
#include "tests/audit/card_audit.h"
#include "tests/fleet/peers.h"
#include "tests/support/fake_engine.h"

namespace spherepow::testing {
namespace {

using namespace audit;
using enum Result;
using absl::Seconds;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// A small card makes a simulated window quick.
constexpr char kTwoCards[] = "2x(50TOPS)";
const SimulatedCard kSound = {.tops = 58};
const SimulatedCard kHalf = {.tops = 26};

class BurnIns : public CardAudit {
 protected:
  BurnIns() { plan_.memory.wanted = false; }

  // Runs a burn-in of `length`, and calls `before` as each window begins. The record goes through
  // its file, and must replay.
  void Burn(
      absl::Duration length, const std::function<void(int64_t window)>& before = [](int64_t) {}) {
    burn_plan_.audit = plan_;
    burn_plan_.length = length;
    burn_plan_.began = [&](int64_t window, absl::Duration) { before(window); };
    text_ = RecordText(RunBurnIn(burn_plan_, fleet, key_).value());
    record_ = BurnInFromJson(Json::Parse(text_).value()).value();
    EXPECT_OK(CheckBurnIn(record_, key_.public_key()));
    summary_ = Summarise(record_);
  }

  std::vector<Result> CardResults(size_t host) const {
    std::vector<Result> results;
    for (const Card& each : summary_.hosts[host].host.cards) results.push_back(each.finding.result);
    return results;
  }

  // The simulated clock would race ahead of a verifier on another thread, so most tests wait for
  // it.
  BurnInPlan burn_plan_ = {.audit = {},
                           .shares_verifier = [](const ReportedDevice&) { return true; }};
  std::string text_;
  BurnIn record_;
  Summary summary_;
};

TEST_F(BurnIns, OneSlowWindowFailsItsCardAndKeepsItsProofs) {
  Add(kTwoCards, {kSound, kSound});
  ProverWithCards& prover = Add(kTwoCards, {kSound, kSound});
  Burn(Seconds(200),
       [&](int64_t window) { prover.Change({kSound, window == 7 ? kHalf : kSound}); });
  EXPECT_TRUE(record_.finished);
  EXPECT_EQ(CountResults(summary_), "1 pass, 1 slow");
  EXPECT_EQ(CardResults(1), std::vector({kPass, kSlow}));
  EXPECT_THAT(summary_.hosts[1].reason,
              AllOf(HasSubstr("It failed 1 of 10 windows. In window 7"), HasSubstr("cuda:1")));
  EXPECT_NEAR(summary_.hosts[1].host.cards[1].finding.tops, 26, 3);
  EXPECT_THAT(HostsToJson(summary_)[1].ToString(), HasSubstr(R"("failed_windows":[{"window":7,)"));
  EXPECT_EQ(record_.hosts[0].kept.size(), 3U);
  EXPECT_EQ(record_.hosts[1].kept.size(), 4U);
  EXPECT_EQ(std::ranges::find(record_.hosts[1].kept, false, &KeptWindow::drawn)->window, 6);
  EXPECT_TRUE(prover.starts().back().recheck);

  const BurnIn extract = Extract(record_, 1);
  EXPECT_OK(CheckBurnIn(extract, key_.public_key()));
  EXPECT_THAT(RecordText(extract), AllOf(Not(HasSubstr("gpu-1")), Not(HasSubstr("10.0.0.1:"))));
}

TEST_F(BurnIns, UndecidedWindowsDecideOnlyIfTheyAreTooMany) {
  const CardBehaviour blip = {
      .forward = {.cut_from = Seconds(5), .cut_until = Seconds(8), .cut_breaks = true}};
  const CardBehaviour outage = {.forward = {.down_from = Seconds(2), .down_until = Seconds(19)}};
  ProverWithCards& blips = Add("1x(50TOPS)", {kSound});
  ProverWithCards& once = Add("1x(50TOPS)", {kSound});
  ProverWithCards& thrice = Add("1x(50TOPS)", {kSound});
  Burn(Seconds(420), [&](int64_t window) {
    blips.Change({kSound}, window == 4 ? blip : CardBehaviour());
    once.Change({kSound}, window == 4 || window == 5 ? outage : CardBehaviour());
    thrice.Change({kSound}, window % 6 == 4 ? outage : CardBehaviour());
  });
  EXPECT_THAT(summary_.hosts[0].reason, HasSubstr("It passed 21 of 21 windows."));
  EXPECT_EQ(record_.hosts[1].result, kPass);
  EXPECT_THAT(summary_.hosts[1].reason, HasSubstr("The undecided windows are: 4, 5."));
  EXPECT_GT(summary_.hosts[1].host.finding.tops, 45);
  EXPECT_EQ(record_.hosts[2].result, kDown);
  EXPECT_THAT(summary_.hosts[2].reason, HasSubstr("4, 10, 16. Too many are undecided"));
}

TEST_F(BurnIns, AHostThatDiesNearTheEndDoesNotPassButAnOutageThereGetsAnotherWindow) {
  const CardBehaviour outage = {.forward = {.down_from = Seconds(2), .down_until = Seconds(19)}};
  ProverWithCards& dies = Add("1x(3TOPS)", {{.tops = 6}});
  ProverWithCards& returns = Add("1x(3TOPS)", {{.tops = 6}});
  Burn(Seconds(900), [&](int64_t window) {
    dies.Change({{.tops = 6}}, window >= 45 ? outage : CardBehaviour());
    returns.Change({{.tops = 6}}, window == 45 ? outage : CardBehaviour());
  });
  EXPECT_EQ(record_.hosts[0].result, kDown);
  EXPECT_EQ(CardResults(0), std::vector{kDown});
  EXPECT_THAT(summary_.hosts[0].reason, HasSubstr("45, 46. The last window is undecided"));
  EXPECT_EQ(record_.hosts[1].result, kPass);
  EXPECT_THAT(summary_.hosts[1].reason, HasSubstr("It passed 45 of 46 windows."));
}

TEST_F(BurnIns, TimeInWhichTheAuditorWasSuspendedDoesNotCount) {
  Add("1x(50TOPS)", {kSound});
  Burn(Seconds(200), [&](int64_t window) {
    if (window == 2) clock.SleepFor(absl::Hours(3));
  });
  EXPECT_TRUE(record_.finished);
  EXPECT_LT(record_.seconds, 230);
  EXPECT_GE(record_.hosts[0].history.windows.size(), 9U);
}

TEST_F(BurnIns, AWarningOfAnEarlyWindowIsKeptOnce) {
  plan_.memory.wanted = true;
  ProverWithCards& prover = Add("H100", Cards(1));
  Burn(Seconds(80), [&](int64_t window) {
    prover.Change({window >= 3 ? SimulatedCard() : SimulatedCard{.name = "NVIDIA L4"}});
  });
  EXPECT_THAT(summary_.hosts[0].warnings, ::testing::Contains(HasSubstr("L4")).Times(1));
}

TEST_F(BurnIns, ACardKeepsItsHistoryWhenTheCardBeforeItVanishes) {
  Add("", {kSound, kHalf});
  Perform();
  Host& host = audit_.hosts[0];
  History history;
  const auto places_with = [&](const char* first, const char* second) {
    host.devices[0].uuid = first;
    host.devices[1].uuid = second;
    AddWindow(audit_, 0, history);
    const std::vector<CardFigures>& cards = history.windows.back().cards;
    return std::pair<int, int>(cards[0].device, cards[1].device);
  };
  EXPECT_EQ(places_with("a", "b"), std::pair(0, 1));
  EXPECT_EQ(places_with("b", "c"), std::pair(1, 0));
  EXPECT_EQ(places_with("b", "b"), std::pair(1, 0));
  EXPECT_EQ(history.devices.size(), 2U);
}

// The card is exactly at its bar, and computes each proof twice. Each of its windows would be
// called slow about once in 300 times if a burn-in judged it as an audit does.
TEST_F(BurnIns, ChanceDoesNotFailACardAtItsBarInAnyNumberOfWindows) {
  constexpr int kWindows = 5000;
  Add("1x(50TOPS)", {kSound});
  plan_.burn_in_windows = kWindows;
  Perform();
  fleet::Entry& entry = audit_.evidence.windows[0].entries[0];
  entry.doubt_seconds = 0;
  const double pass_rate = PassRate(plan_.window.shape.vocab_size, entry.r_target);
  const double proofs_at_bar =
      entry.delivered * 45 / audit_.hosts[0].finding.tops * 20 / entry.seconds;
  std::mt19937_64 random(1);
  const auto slow_windows = [&](double proofs) {
    std::poisson_distribution<int64_t> count(proofs);
    int slow = 0;
    for (int window = 0; window < kWindows; ++window) {
      entry.delivered = audit_.hosts[0].cards[0].proofs = count(random);
      slow += JudgeHost(audit_, 0).finding.result == kSlow ? 1 : 0;
    }
    return slow;
  };
  EXPECT_EQ(slow_windows(proofs_at_bar / (1 + pass_rate)), 0);
  EXPECT_EQ(slow_windows(0.75 * proofs_at_bar), kWindows);
  audit_.burn_in_windows = 0;
  EXPECT_GT(slow_windows(proofs_at_bar), 0);
}

TEST_F(BurnIns, ACardThatSpoilsOneNonceIn1000IsFaulty) {
  const auto engine = FakeEngine::Make({.batch_size = 500});
  engine->SetFault(Fault::kRareWrongBit);
  Peers peers;
  fleet::Listing listing = fleet::ListHosts(std::vector{peers.Prover(engine)}).value();
  listing.verifiers.push_back({{peers.Verifier(FakeEngine::Make({}))}});
  fleet = fleet::Connect(listing, {}).value();
  plan_.hosts = {{"gpu-1"}};
  plan_.window.shape = *PresetShape("tiny");
  std::atomic<bool> failed = false;
  plan_.window.timing = {
      .window = Seconds(0.5), .grace = Seconds(5), .interrupted = [&] { return failed.load(); }};
  burn_plan_.judged = [&](const Audit&, const BurnIn& so_far) {
    failed = IsFailure(so_far.hosts[0].result);
  };
  Burn(Seconds(60));
  EXPECT_EQ(CardResults(0), std::vector{kFaulty});
  EXPECT_THAT(summary_.hosts[0].reason,
              AllOf(HasSubstr("failed a check"), Not(HasSubstr("No wrong result"))));
}

TEST_F(BurnIns, StatesTheSmallestRateOfErrorsThatItCatches) {
  Add("", {kSound, kHalf});
  Burn(Seconds(60));
  const HostSummary& shown = summary_.hosts[0];
  const auto proofs = static_cast<double>(shown.host.cards[1].proofs);
  EXPECT_NEAR(*shown.notes[1].least_error_rate * proofs, 3, 1e-6);
  const double unit = proofs < 3000 ? 10 : 100;  // The figure is rounded down to two digits.
  EXPECT_THAT(shown.reason,
              HasSubstr(absl::StrCat("one nonce of ", std::floor(proofs / 3 / unit) * unit, " ")));
}

TEST_F(BurnIns, WithoutAClaimADipIsAWarningAndACardThatVanishesIsUndecided) {
  ProverWithCards& dips = Add("", {kSound});
  ProverWithCards& shrinks = Add("", {kSound, kSound});
  Burn(Seconds(80), [&](int64_t window) {
    dips.Change({window == 2 ? kHalf : kSound});
    if (window == 3) shrinks.Change({kSound});
  });
  EXPECT_EQ(record_.hosts[0].result, kPass);
  EXPECT_THAT(summary_.hosts[0].warnings, ::testing::Contains(HasSubstr("of its usual rate")));
  EXPECT_EQ(record_.hosts[1].result, kInconclusive);
  EXPECT_EQ(CardResults(1), std::vector({kPass, kInconclusive}));
  EXPECT_THAT(summary_.hosts[1].reason, HasSubstr("The undecided windows are: 3, 4."));
}

TEST_F(BurnIns, AnInterruptionKeepsTheWindowsBeforeIt) {
  Add(kTwoCards, {kSound, kSound});
  const absl::Time start = clock.Now();
  plan_.window.timing.interrupted = [&] { return clock.Now() - start > Seconds(62); };
  int checkpoints = 0;
  burn_plan_.checkpoint = [&](const BurnIn& so_far) {
    ++checkpoints;
    EXPECT_OK(CheckBurnIn(so_far, key_.public_key()));
  };
  Burn(absl::Hours(2));
  EXPECT_EQ(checkpoints, 1);
  EXPECT_TRUE(summary_.interrupted);
  EXPECT_THAT(summary_.hosts[0].reason, HasSubstr("It passed 3 of 3 windows."));
  EXPECT_THAT(summary_.hosts[0].warnings, ::testing::Contains(HasSubstr("of its 2h.")));
}

TEST_F(BurnIns, EndsAtOnceIfNoHostCanBeMeasured) {
  Add(kTwoCards, {kSound}, {.forward = {.down_from = absl::ZeroDuration()}});
  Burn(absl::Hours(2));
  EXPECT_EQ(record_.hosts[0].result, kDown);
  EXPECT_EQ(record_.hosts[0].history.windows.size(), 1U);
}

TEST_F(BurnIns, TheCardsWorkOnWhileAnEarlierWindowIsVerifiedAndAFaultThenCounts) {
  ProverWithCards& prover = Add("1x(1TOPS)", {{.tops = 1}});
  burn_plan_ = {};
  // The first window's judging ends only when the prover has worked for a minute more.
  std::atomic<bool> may_end = false;
  burn_plan_.judged = [&](const Audit&, const BurnIn&) { may_end.wait(false); };
  const absl::Time start = clock.Now();
  int64_t windows = 0;
  bool broken = false;
  plan_.window.timing.interrupted = [&] {
    if (clock.Now() - start > Seconds(55) && !std::exchange(broken, true))
      prover.Change({{.tops = 1, .faulty = true}});
    if (clock.Now() - start < Seconds(90)) return false;
    if (!may_end.exchange(true)) {
      EXPECT_EQ(windows, 2);
      EXPECT_EQ(prover.starts().back().round.public_key, "warm-up");
      EXPECT_FALSE(prover.starts().back().load_only);
    }
    may_end.notify_all();
    return true;
  };
  Burn(absl::Hours(1), [&](int64_t window) { windows = window; });
  EXPECT_EQ(record_.hosts[0].history.windows.size(), 2U);
  EXPECT_EQ(CardResults(0), std::vector{kFaulty});
}

TEST_F(BurnIns, AReplayRefusesWhatNoBurnInCouldHaveWritten) {
  ProverWithCards& prover = Add("1x(50TOPS)", {kSound});
  Add("1x(50TOPS)", {kSound});
  Burn(Seconds(40), [&](int64_t window) { prover.Change({window == 2 ? kHalf : kSound}); });
  const std::pair<const char*, std::function<void(BurnIn&)>> lies[] = {
      {"does not follow from its windows", [](BurnIn& b) { b.hosts[0].result = kPass; }},
      {"do not follow from its proofs",
       [](BurnIn& b) { b.hosts[0].history.windows[1].cards[0].card.finding.tops *= 2; }},
      {"no window with that result", [](BurnIn& b) { b.hosts[0].kept.pop_back(); }},
      {"proofs of no window", [](BurnIn& b) { b.hosts[1].kept.clear(); }},
      {"another host's", [](BurnIn& b) { b.hosts[0].kept[0] = b.hosts[1].kept[0]; }},
      {"no figures", [](BurnIn& b) { b.hosts[0].history.windows.pop_back(); }},
      {"not one of the host's", [](BurnIn& b) { b.hosts[0].history.devices.clear(); }},
      {"fewer windows",
       [](BurnIn& b) { b.hosts[1].history.windows.resize(9, b.hosts[1].history.windows[0]); }},
      {"changed since", [](BurnIn& b) { b.hosts[0].kept[0].audit.tolerance = 0; }},
      {"does not fit asked_seconds", [](BurnIn& b) { b.asked_seconds = 7200; }}};
  for (const auto& [complaint, change] : lies) {
    BurnIn lie = record_;
    change(lie);
    EXPECT_THAT(CheckBurnIn(lie, key_.public_key()), Fails(absl::StatusCode::kDataLoss, "changed"));
    EXPECT_OK(SignWithExtracts(key_, lie));
    EXPECT_THAT(CheckBurnIn(lie, key_.public_key()), Fails(absl::StatusCode::kDataLoss, complaint));
  }
}

// With SPHEREPOW_SLOW_TESTS=1 this is two hours of eight H100s, of which each is slow in a window
// of its own. That is the most that a record keeps. SPHEREPOW_REPORTS names a folder for the
// report.
TEST_F(BurnIns, TheRecordStaysSmallAndTheReportChartsFourFigures) {
  const bool whole = std::getenv("SPHEREPOW_SLOW_TESTS") != nullptr;
  plan_.memory.wanted = true;
  Cards cards(whole ? 8 : 1);
  ProverWithCards& prover = Add(whole ? "8xH100" : "H100", cards);
  Burn(whole ? absl::Hours(2) : Seconds(40), [&](int64_t window) {
    for (int64_t c = 0; c < std::ssize(cards); ++c) {
      const bool slow = window == 25 * c + 2;
      cards[c] = {.tops = slow ? 900.0 : 1370, .celsius = slow ? 88 : 62 + c - 20.0 / window};
    }
    prover.Change(cards);
  });
  EXPECT_EQ(CardResults(0), std::vector(cards.size(), kSlow));
  std::printf("the record of %zu windows has %zu bytes\n", record_.hosts[0].history.windows.size(),
              text_.size());
  EXPECT_LT(text_.size(), 50'000'000U);
  const std::string html = HtmlReport(summary_, "burn-in.json");
  EXPECT_THAT(html, AllOf(HasSubstr("GPU burn-in: 1 slow"), HasSubstr("Rate in TOPS"),
                          HasSubstr("Bandwidth in GB/s"), HasSubstr("Temperature in °C"),
                          HasSubstr("Power in W"), HasSubstr(R"(<rect class="slow")")));
  if (const char* folder = std::getenv("SPHEREPOW_REPORTS")) {
    EXPECT_OK(WriteFileAtomically(absl::StrCat(folder, "/burn-in.html"), html));
  }
}

}  // namespace
}  // namespace spherepow::testing
