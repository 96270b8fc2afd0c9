// Whole audits of simulated cards: each card's result, its memory, and the cheats.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/auditor.h"
#include "audit/claim/matching.h"
#include "audit/finding.h"
#include "audit/metrics.h"
#include "audit/printing.h"
#include "audit/reasons.h"
#include "audit/replay.h"
#include "audit/report/report.h"
#include "common/files/text_file.h"
#include "tests/audit/card_audit.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using namespace audit;
using enum Result;
using absl::Milliseconds;
using absl::Seconds;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

const SimulatedCard kH200 = {.name = "NVIDIA H200", .bytes = 147.2e9, .bandwidth = 4355e9};
const SimulatedCard kA100 = {
    .name = "NVIDIA A100-SXM4-80GB", .engine = "ampere", .tops = 420, .bandwidth = 1800e9};
const SimulatedCard kL4 = {
    .name = "NVIDIA L4", .engine = "ampere", .tops = 120, .bytes = 22.5e9, .bandwidth = 250e9};
// A card that is small and slow enough for real walks, and the claim that it meets.
const SimulatedCard kTiny = {.name = "tiny", .tops = 10, .bytes = 1e6, .bandwidth = 1.68e9};
constexpr char kTinyClaim[] = "2x(10TOPS,1MB,1.6GB/s)";

TEST_F(CardAudit, AnH100PassesAsItselfAndAsNothingLarger) {
  for (const char* claim : {"H100", "H200", "GH200", "2xA100 80GB", "8xL4", "A100 80GB"})
    Add(claim, Cards(1));
  Add("H200", {kH200});
  Add("H100", {kH200});
  Add("H100", {kA100});
  Perform();
  Expect(0, kPass, "p", "The claimed card reaches its bars");
  Expect(1, kShort, "S", "The card cuda:0 holds 83.4 GB, under the bar of 141 for H200");
  Expect(2, kShort, "S", "under the bar of 96.0 for GH200");
  Expect(3, kShort, "p", "It showed 1 card of the 2 claimed.");
  Expect(4, kShort, "p", "1 card of the 8 claimed");
  Expect(5, kPass, "p", "");
  Expect(6, kPass, "p", "");
  Expect(7, kPass, "p", "");
  Expect(8, kSlow, "s", "The card cuda:0 did at most 4");
  EXPECT_NEAR(card(0).memory_bytes, 83.4e9, 2048);
  EXPECT_NEAR(card(0).memory_bytes_low, 75.4e9, 0.2e9);
  EXPECT_GT(card(0).bandwidth_low, 0.95 * 3140e9);
  EXPECT_NEAR(card(0).bandwidth, 3140e9 * 63 / 64, 0.03 * 3140e9);
  EXPECT_THAT(WarningsFor(audit_)[0], IsEmpty());
  EXPECT_THAT(WarningsFor(audit_)[7],
              ElementsAre(R"(The card cuda:0 is reported as "NVIDIA H200", and claimed as H100.)"));
}

TEST_F(CardAudit, OneBadCardOfEightGivesItsResultAndIsNamed) {
  Add("8xH100", Cards(7));
  Add("8xH100", EightWith({.tops = 0.8 * 1370}));
  Add("8xH100", EightWith({.bandwidth = 0.8 * 3140e9}));
  Add("8xH100", EightWith({.faulty = true}));
  Add("8xH100", EightWith({.fakes_proofs = true}));
  Add("8xH100", EightWith({.invents_walks = true}));
  Add("8xH100", EightWith({.bytes = 40e9}));
  Perform();
  Expect(0, kShort, "ppppppp", "It showed 7 cards of the 8 claimed");
  Expect(1, kSlow, "pppppspp", "The card cuda:5 did at most 11");
  Expect(2, kSlow, "pppppspp", "The card cuda:5 read at most 2");
  Expect(3, kFaulty, "pppppfpp", "The card cuda:5 failed a check, as its host says: the weights'");
  Expect(4, kFraud, "iiiiiFii", "The card cuda:5 sent a false proof.");
  Expect(5, kFraud, "iiiiiFii", "The card cuda:5 sent a false proof of memory");
  Expect(6, kShort, "pppppSpp", "The card cuda:5 holds 40.0 GB");
  EXPECT_EQ(audit_.hosts[5].finding.tops + card(5).tops + card(5).memory_bytes, 0);
  EXPECT_NEAR(audit_.entry(1).delivered, 8 * kWantedProofsOfCard, 2000);
}

TEST_F(CardAudit, ACardIsCreditedOnlyWithItsOwnLastBatch) {
  Add("8xH100", EightWith({.tops = 1060}), {.forward = {.batch = Milliseconds(400)}});
  Perform();
  Expect(0, kSlow, "pppppspp", "cuda:5");
  EXPECT_EQ(8 * audit_.hosts[0].cards[5].late_proofs, audit_.entry(0).late_proofs);
}

TEST_F(CardAudit, TheMemorysWindowIsLongerForAHostThatIsFarAway) {
  ProverWithCards& prover = Add("H100", Cards(1));
  Perform();
  EXPECT_EQ(audit_.memory.seconds, 5);
  const double near = card(0).bandwidth;
  prover.Change(Cards(1), {.round_trip = Milliseconds(300), .status_delay = Milliseconds(300)});
  Perform();
  EXPECT_EQ(audit_.memory.seconds, 12);
  Expect(0, kPass, "p", "");
  EXPECT_GT(card(0).bandwidth, 0.96 * near);
}

TEST_F(CardAudit, AFalseWalkOfACardThatItsHostCallsFaultyIsNoFraud) {
  Add("H100", {{.invents_walks = true}});
  Perform();
  Expect(0, kFraud, "F", "false proof of memory");
  audit_.hosts[0].devices[0].faulty = true;
  const JudgedHost judged = JudgeHost(audit_, 0);
  EXPECT_EQ(judged.finding.result, kFaulty);
  EXPECT_EQ(judged.cards.cards[0].finding.memory_bytes, 0);
}

TEST_F(CardAudit, SevenCardsCannotPassAsEight) {
  // The host spreads its seven cards' work evenly, walks as fast as they stream, and has the memory
  // for an eighth data set.
  Add("8xH100", Cards(8, {.tops = 1420 * 7 / 8.0, .bandwidth = 3090e9 * 7 / 8}));
  Perform();
  EXPECT_NE(audit_.hosts[0].finding.result, kPass);
  for (size_t c = 0; c < 8; ++c) EXPECT_LT(card(0, c).bandwidth_low, 0.9 * 3140e9);
}

TEST_F(CardAudit, ACardThatLacksATenthOfItsDataProvesNoMemory) {
  Add("H100", {{.missing_share = 0.1}});
  Add("8xH100", EightWith({.missing_share = 0.1}));
  Perform();
  Expect(0, kSlow, "s", "links had too few proofs");
  Expect(1, kSlow, "iiiiisii", "held up its prover's other cards");
  EXPECT_THAT(JudgeHost(audit_, 1).cards.cards[0].reason, HasSubstr("was held up by cuda:5"));
  EXPECT_EQ(card(0).memory_bytes + card(1).memory_bytes, 0);
}

TEST_F(CardAudit, OneCardCannotTakeTurnsAsEight) {
  // An H100 has the rate and the bandwidth of eight L4s, but must bring in each one's data set.
  SimulatedCard slice = kL4;
  slice.bandwidth = 3090e9;
  slice.overstates = 0.1;
  Add("8xL4", Cards(8, slice), {.takes_turns = true, .swap_time = Milliseconds(200)});
  // With links of 8 s it swaps rarely enough to keep the bandwidth.
  slice.overstates = 30;
  Add("8xL4", Cards(8, slice), {.takes_turns = true, .swap_time = Milliseconds(10)});
  Perform();
  for (const size_t host : {0, 1}) {
    EXPECT_NE(audit_.hosts[host].finding.result, kPass);
    EXPECT_THAT(ReasonFor(audit_, host), HasSubstr("and 40 ms is the most"));
    for (size_t c = 0; c < 8; ++c) EXPECT_EQ(card(host, c).memory_bytes, 0);
  }
}

TEST_F(CardAudit, ACardWithNoBarOnBandwidthMustStillHoldItsMemory) {
  Add("H20", {{.tops = 200, .bytes = 100e9, .bandwidth = 3000e9}});
  Add("H20", {{.tops = 200, .bytes = 100e9, .bandwidth = 50e9}});
  Perform();
  Expect(0, kPass, "p", "");
  Expect(1, kInconclusive, "i", "only 0");
}

TEST_F(CardAudit, AReplayRefusesOneProversCardsInSeveralChains) {
  Add("2xH100", Cards(1));
  AddProver(Cards(1));
  Perform();
  audit_.evidence.windows[0].entries[0].prover_ids.pop_back();
  audit_.evidence.signature = *key_.Sign(SignedText(audit_.evidence));
  EXPECT_THAT(SignAgainAndCheck([](Audit&) {}), Fails(absl::StatusCode::kDataLoss, "more chains"));
}

TEST_F(CardAudit, AFalseBandwidthGainsNothing) {
  Add("H100", {{.bandwidth = 2000e9, .overstates = 1.6}});
  Add("H100", {{.overstates = 10}});
  Add("8xH100", EightWith({.bandwidth = 2000e9, .overstates = 1.6}));
  // A host that walks all its links early is still charged the whole window.
  Add("H100", {{.overstates = 0.5}});
  Perform();
  Expect(0, kSlow, "s", "read at most");
  EXPECT_NEAR(card(0).bandwidth_high, 2030e9, 150e9);
  Expect(1, kInconclusive, "i", "the chain's links took 20");
  Expect(2, kSlow, "iiiiisii", "The card cuda:5 read at most");
  Expect(3, kInconclusive, "i", "may or may not reach");
  EXPECT_LT(card(3).bandwidth, 0.6 * 3140e9);
}

TEST_F(CardAudit, RealWalksConvictInventedProofsAndASmallerDataSet) {
  plan_.window.timing.window = Seconds(4);
  plan_.memory.check = memory::CheckChain;
  SimulatedCard inventor = kTiny;
  inventor.invents_walks = true;
  SimulatedCard smaller = kTiny;
  smaller.held_share = 0.9;
  const CardBehaviour real = {.real_walks = true, .round_trip = {}};
  Add("(10TOPS,1MB,1.6GB/s)", {kTiny}, real);
  Add(kTinyClaim, {inventor, smaller}, real);
  Perform();
  Expect(0, kPass, "p", "");
  Expect(1, kFraud, "FF", "sent a false proof of memory");

  // A signer cannot add a proof of its own, nor hide a false one.
  EXPECT_THAT(
      SignAgainAndCheck([](Audit& a) { a.memory.chains[0].chain_seed = std::string(32, 'a'); }),
      Fails(absl::StatusCode::kDataLoss, "not what they give"));
  EXPECT_THAT(SignAgainAndCheck([](Audit& a) { ++a.memory.chains[1].data_sets[0].false_nonce; }),
              Fails(absl::StatusCode::kDataLoss, "not what they give"));
}

TEST_F(CardAudit, NoProverLearnsItsChainBeforeAllHaveTheirDataSets) {
  const ProverWithCards& quick = Add("H100", Cards(1), {.making_time = Seconds(1)});
  const ProverWithCards& slow = Add("H100", Cards(1), {.making_time = Seconds(40)});
  Add("H100", Cards(1), {.making_time = Seconds(100)});
  Perform();
  EXPECT_EQ(quick.seed_time, slow.seed_time);
  EXPECT_GE(quick.seed_time, slow.ready_time);
  Expect(0, kPass, "p", "");
  Expect(2, kInconclusive, "i", "not ready within --load-timeout");
  EXPECT_THAT(WarningsFor(audit_)[1], ElementsAre(HasSubstr("took 40.0 s over its data sets")));
}

TEST_F(CardAudit, ABandwidthIsSlowOnlyWithAllDoubtCredited) {
  const SimulatedCard half = {.bandwidth = 1500e9};
  Add("H100", Cards(1), {.round_trip = Milliseconds(800)});
  Add("H100", Cards(1), {.cut_from = Seconds(3)});
  Add("H100", Cards(1), {.cut_from = Seconds(2), .cut_for = Seconds(6)});
  Add("H100", {half}, {.cut_from = Seconds(4.5)});
  Add("H100", {half}, {.round_trip = Milliseconds(200)});
  Add("H100", Cards(1), {.round_trip = Milliseconds(200)});
  Perform();
  Expect(0, kInconclusive, "i", "may or may not reach");
  Expect(1, kDown, "d", "no answer in time");
  Expect(2, kInconclusive, "i", "");
  Expect(3, kSlow, "s", "read at most");
  Expect(4, kSlow, "s", "read at most");
  Expect(5, kPass, "p", "");
  for (const size_t host : {0, 1, 2}) EXPECT_GT(card(host).bandwidth_high, 3060e9);
}

TEST_F(CardAudit, APauseOfTheAuditorInTheChainsWindowBlamesNobodyAndCreditsNothing) {
  plan_.memory.progress = [&, due = true](const std::string& text) mutable {
    if (text.starts_with("walking") && std::exchange(due, false)) clock.Advance(Seconds(30));
  };
  const CardBehaviour unheard = {.cut_from = Seconds(0.5), .cut_for = Seconds(29.5)};
  Add("H100", Cards(1), unheard);
  Perform();
  Expect(0, kInconclusive, "i", "the auditor was paused");
  EXPECT_EQ(card(0).bandwidth, 0);
  EXPECT_GT(audit_.memory.paused_seconds, 4);
}

TEST_F(CardAudit, ACardThatOthersUseIsShortExceptInAStandingAudit) {
  const SimulatedCard shared = {.tops = 600, .obstacle = Obstacle::kOccupied};
  Add("H100", {shared});
  Add("", {shared});
  Perform();
  Expect(0, kShort, "S", "has memory that other programs hold (its cause)");
  Expect(1, kPass, "p", "");
  EXPECT_THAT(WarningsFor(audit_)[1], ElementsAre(HasSubstr("other programs hold")));
  plan_.standing = true;
  Perform();
  Expect(0, kInconclusive, "i", "other programs hold");
}

TEST_F(CardAudit, OurOwnTroubleWithACardIsInconclusive) {
  Add("H100", {{.engine = "ampere", .tops = 860}});
  Add("H100", {{.obstacle = Obstacle::kOther}});
  Add("H100", Cards(1), {.knows_memory = false});
  Add("2xH100", Cards(1), {.forward = {.unusable_gpus = {"cuda:1: error 999"}}});
  const SimulatedCard cpu = {.name = "a CPU", .engine = "cpu", .tops = 1};
  Add("H100", {cpu}, {.forward = {.unusable_gpus = {"NVIDIA GPU: error 803"}}});
  Add("H100", {cpu});
  Add("MI300X", {{.name = "gfx942:sramecc+, amd dot products; mfma does not build",
                  .engine = "opencl",
                  .tops = 200,
                  .bytes = 200e9,
                  .bandwidth = 4400e9}});
  Add("2xH100", Cards(1));
  AddProver(Cards(1), {.forward = {.down_from = {}}});
  Perform();
  Expect(0, kInconclusive, "i", "ran the engine ampere, and the marks of the H100 assume hopper");
  Expect(1, kInconclusive, "i", "made no data set (its cause)");
  Expect(2, kInconclusive, "i", "needs an upgrade");
  Expect(3, kInconclusive, "p", "It cannot use cuda:1: error 999");
  Expect(4, kInconclusive, "i", "error 803");
  Expect(5, kShort, "S", "is a CPU, and so no H100");
  Expect(6, kInconclusive, "i", "assume opencl with mfma");
  Expect(7, kDown, "p", "down for 100%");
}

TEST_F(CardAudit, ACardThatWeHaveNotMeasuredIsInconclusiveBetweenItsMarks) {
  for (const double tops : {420, 280, 150}) {
    SimulatedCard a100 = kA100;
    a100.tops = tops;
    Add("A100 80GB", {a100});
  }
  Add("H20", {{.name = "NVIDIA H20", .tops = 200, .bytes = 100e9}});
  Perform();
  Expect(0, kPass, "p", "");
  Expect(1, kInconclusive, "i", "we have not run on such a card, and call it slow only under 198");
  Expect(2, kSlow, "s", "under the bar of 198");
  EXPECT_THAT(WarningsFor(audit_)[3],
              ElementsAre(HasSubstr("no bandwidth for the H20, so that is not judged")));
}

TEST_F(CardAudit, EachClaimedCardGetsACardThatFitsItWhateverTheirOrder) {
  Add("A100 80GB+H100+H200", {kH200, {}});
  AddProver({kA100, kL4});
  Add("H100+H200", Cards(2));
  Add("H100+2xL4", Cards(1));
  Perform();
  Expect(0, kPass, "pppp", "Each of the 3 claimed cards");
  EXPECT_EQ(card(0, 0).claimed_as + card(0, 1).claimed_as + card(0, 3).claimed_as, "H200H100");
  EXPECT_THAT(ResultTable(Summarise(audit_), 200), HasSubstr("cuda:0 at 10.0.0.2:7460"));
  Expect(1, kShort, "pS", "for H200");
  Expect(2, kShort, "p", "1 card of the 3 claimed, and none for 2 x L4");
  const std::vector<std::vector<int>> costs = {{0, 1}, {1, 3}, {5, 5}};
  EXPECT_THAT(Match(costs, {1, 1}), ElementsAre(1, 0, std::nullopt));
}

TEST_F(CardAudit, WithoutAClaimItIsAnInventory) {
  Add("", {{}, {}, {.tops = 1100}, kH200});
  Add("", {{}, {.faulty = true}});
  Add("2000TOPS", {{}, {}, {.tops = 0}});
  Perform();
  Expect(0, kPass, "pppp", "with no claim");
  EXPECT_NEAR(card(0, 2).tops, 1100, 60);
  EXPECT_NEAR(card(0, 3).memory_bytes, 147.2e9, 2048);
  EXPECT_THAT(WarningsFor(audit_)[0],
              ElementsAre(::testing::ContainsRegex("cuda:2 has [78].% of the median rate")));
  Expect(1, kFaulty, "pf", "cuda:1");
  Expect(2, kPass, "ppi", "");
}

TEST_F(CardAudit, WithoutTheProofOfMemoryNoCardIsAskedForIt) {
  plan_.memory.wanted = false;
  const ProverWithCards& prover = Add("(1300TOPS)", Cards(1));
  Perform();
  Expect(0, kPass, "p", "");
  EXPECT_EQ(prover.ready_time, absl::InfiniteFuture());
  EXPECT_THAT(HtmlReport(Summarise(audit_), ""), Not(HasSubstr("held a data set")));
}

TEST_F(CardAudit, AnInterruptionInTheProofOfMemoryKeepsTheRates) {
  bool interrupted = false;
  plan_.window.timing.interrupted = [&] { return interrupted; };
  plan_.memory.progress = [&](const std::string& text) {
    interrupted |= text.starts_with("walking");
  };
  Add("H100", Cards(1));
  Perform();
  Expect(0, kInconclusive, "i", "the audit was interrupted");
  EXPECT_GT(card(0).tops_low, 1300);
}

TEST_F(CardAudit, AReplayRefusesWhatNoAuditCouldHaveWritten) {
  plan_.window.timing.window = Seconds(4);
  Add("2xH100", {{}, {.tops = 900}});
  Add("H100", Cards(1));
  Perform();
  const std::pair<const char*, std::function<void(Audit&)>> lies[] = {
      {"a card's result", [](Audit& a) { a.hosts[0].cards[1].finding.result = kPass; }},
      {"a card's result", [](Audit& a) { a.hosts[0].cards[0].finding.memory_bytes *= 2; }},
      {"a card's result", [](Audit& a) { a.hosts[0].cards[0].finding.claimed_as = "H200"; }},
      {"a card's result", [](Audit& a) { a.memory.chains[0].data_sets[0].items *= 2; }},
      {"more proofs", [](Audit& a) { a.hosts[0].cards[1].proofs *= 2; }},
      {"not those reported", [](Audit& a) { a.hosts[0].cards[1].name = "H200"; }},
      {"sent_false_proof", [](Audit& a) { a.hosts[0].cards[1].sent_false_proof = true; }},
      {"another format's", [](Audit& a) { a.card_table = 1; }},
      {"chain is missing", [](Audit& a) { a.memory.chains.pop_back(); }},
      {"chain is missing", [](Audit& a) { a.memory = {}; }},
      {"a length that no audit gives", [](Audit& a) { a.memory.seconds = 0.5; }},
      {"more late proofs", [](Audit& a) { a.hosts[0].cards[1].late_proofs = 1 << 20; }},
      {"extracts do not fit", [](Audit& a) { a.extracts.pop_back(); }},
      {"another chain's", [](Audit& a) { a.memory.chains[1].host = 0; }},
      {"no host's", [](Audit& a) { a.memory.chains[1].first_card = INT64_MAX; }},
      {"no host's", [](Audit& a) { a.memory.chains[0].host = -1; }},
      {"seeds are not its own",
       [](Audit& a) { a.memory.chains[1].data_seed = a.memory.chains[0].data_seed; }},
      {"more than the window", [](Audit& a) { a.memory.chains[0].seconds = 3; }},
      {"number of links", [](Audit& a) { a.memory.chains[0].links.resize(200, memory::Link(2)); }},
      {"number of cards", [](Audit& a) { a.memory.chains[0].links[3].pop_back(); }},
      {"quota", [](Audit& a) { a.memory.chains[0].data_sets[0].quota = 0; }},
      {"does not fit its links",
       [](Audit& a) { a.memory.chains[0].verdict = fleet::Outcome::kFraud; }}};
  for (const auto& [complaint, change] : lies) {
    EXPECT_THAT(SignAgainAndCheck(change), Fails(absl::StatusCode::kDataLoss, complaint));
  }
}

TEST_F(CardAudit, TheTableTheJsonTheMetricsAndTheReportShowEachCard) {
  Add("3xH100", {{}, {.name = "<b>", .bandwidth = 2000e9}});
  AuditMetrics metrics(plan_.hosts, absl::Minutes(15));
  Perform();
  EXPECT_THAT(ResultTable(Summarise(audit_), 120),
              ::testing::ContainsRegex("cuda:1 +slow +1... +1... +83.4 +7... +19.. +1... +<b>"));
  const Json line = Json::Parse(HostsToJson(Summarise(audit_))[0].ToString()).value();
  const Json second = line.Get<std::vector<Json>>("cards").value().at(1);
  for (const char* key : {"device", "name", "result", "tops", "tops_low", "memory_bytes",
                          "memory_bytes_low", "bandwidth", "bandwidth_low", "reason"}) {
    EXPECT_TRUE(second.Find(key)) << key;
  }
  metrics.Add(audit_, absl::UnixEpoch());
  MetricWriter writer;
  metrics.Write(writer);
  const auto value = [&](const char* series) {
    return MetricValue(writer.ToText(), absl::StrCat("spherepow_audit_", series));
  };
  EXPECT_EQ(value(R"(card_result{card="1",device="cuda:1",host="gpu-1",result="slow"})"), 1);
  EXPECT_EQ(value(R"(result{host="gpu-1",result="short"})"), 1);
  EXPECT_DOUBLE_EQ(value("card_memory_bytes"), 2 * card(0).memory_bytes);
  EXPECT_EQ(value("claimed_cards") - value("cards"), 1);
  const std::string html = HtmlReport(Summarise(audit_), "");
  EXPECT_THAT(html, ::testing::AllOf(HasSubstr(R"(class="card slow")"), HasSubstr("bar 2781"),
                                     HasSubstr("bar 80.0"), HasSubstr("1 &times; H100"),
                                     HasSubstr("&lt;b&gt;")));
}

// With SPHEREPOW_REPORTS=FOLDER, this leaves reports there for a look in a browser.
TEST_F(CardAudit, AReportOfManyHostsPutsThoseThatFailFirst) {
  const char* folder = std::getenv("SPHEREPOW_REPORTS");
  const auto report = [&] {
    audit_ = RunAudit(plan_, fleet, key_).value();
    const std::string html = HtmlReport(Summarise(audit_), "audit.json");
    if (folder != nullptr) {
      EXPECT_OK(WriteFileAtomically(absl::StrCat(folder, "/", plan_.hosts.size(), ".html"), html));
    }
    return html;
  };
  Add("H200", {kH200});
  EXPECT_THAT(report(), Not(HasSubstr("<nav>")));
  Add("4xH100", {{}, {}, {.tops = 1020}, {}});
  Add("2xH200", Cards(1));
  if (folder != nullptr) report();
  for (int i = 0; i < 2; ++i) Add("H100", Cards(1));
  while (folder != nullptr && plan_.hosts.size() < 64) {
    const size_t i = plan_.hosts.size();
    Add("8xH100", EightWith({.faulty = i == 20, .fakes_proofs = i == 41}),
        {.cut_from = i == 33 ? Seconds(3) : absl::InfiniteDuration()});
  }
  const std::string html = report();
  EXPECT_LT(html.find(R"(id="host-2" open>)"), html.find(R"(id="host-0">)"));
  EXPECT_THAT(html, HasSubstr(R"(id="host-3">)"));
}

// A sound card in these two tests has exactly its claimed figures, so it is 3% slower than those
// that we measured. With SPHEREPOW_SLOW_TESTS=1, each makes 1,000 audits.
class SoundHost : public CardAudit, public ::testing::WithParamInterface<int> {
 protected:
  SoundHost() { Add(absl::StrCat(GetParam(), "xH100").c_str(), Cards(GetParam(), {.tops = 1330})); }

  static void ExpectFewFailures(int usual_audits, const std::function<Result()>& audit_once) {
    const char* slow = std::getenv("SPHEREPOW_SLOW_TESTS");
    const int audits = slow != nullptr && std::string_view(slow) == "1" ? 1000 : usual_audits;
    int failures = 0;
    for (int i = 0; i < audits; ++i) failures += audit_once() == kPass ? 0 : 1;
    std::printf("%d of %d audits of %d sound cards did not pass\n", failures, audits, GetParam());
    EXPECT_LE(failures, audits / 200);
  }
};

TEST_P(SoundHost, AlmostNeverFailsAWholeAudit) {
  if (GetParam() > 8 && std::getenv("SPHEREPOW_SLOW_TESTS") == nullptr)
    GTEST_SKIP() << "it is slow";
  ExpectFewFailures(1,
                    [&] { return RunAudit(plan_, fleet, key_).value().hosts[0].finding.result; });
}

// This test keeps the times of one whole audit, and draws all its counts anew, which is far
// quicker.
TEST_P(SoundHost, AlmostNeverFailsByChance) {
  audit_ = RunAudit(plan_, fleet, key_).value();
  EXPECT_EQ(audit_.hosts[0].finding.result, kPass) << ReasonFor(audit_, 0);
  std::mt19937_64 random(1);
  std::poisson_distribution<int64_t> in_window(kWantedProofsOfCard);
  std::poisson_distribution<int64_t> in_link(memory::kExpectedProofs);
  ExpectFewFailures(5, [&] {
    int64_t& delivered = audit_.evidence.windows[0].entries[0].delivered = 0;
    for (Card& each : audit_.hosts[0].cards) delivered += each.proofs = in_window(random);
    for (memory::Link& link : audit_.memory.chains[0].links) {
      for (std::vector<memory::WalkProof>& proofs : link) proofs.resize(in_link(random));
    }
    return JudgeHost(audit_, 0).finding.result;
  });
}

INSTANTIATE_TEST_SUITE_P(Of, SoundHost, ::testing::Values(8, 64),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace spherepow::testing
