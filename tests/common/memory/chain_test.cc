// Honest chains and cheats, with real walks over small data sets, against the real checker.
#include "common/memory/chain.h"

#include <array>
#include <cmath>
#include <future>
#include <random>

#include "common/memory/checker.h"
#include "tests/support/status.h"

namespace spherepow::memory {
namespace {

using absl::StatusCode;
using testing::Fails;

constexpr int64_t kLinks = 12;

// A cheat changes the proofs that an honest data set gives in each link.
using Cheat = std::function<absl::Status(int link, std::vector<WalkProof>& proofs)>;

class CheatingDataSet final : public DataSet {
 public:
  CheatingDataSet(DataSet& honest, Cheat cheat) : honest_(honest), cheat_(std::move(cheat)) {}

  absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                              uint64_t threshold) override {
    SP_ASSIGN_OR_RETURN(std::vector<WalkProof> proofs, honest_.Walk(key, nonces, threshold));
    if (cheat_) SP_RETURN_IF_ERROR(cheat_(link_++, proofs));
    return proofs;
  }
  absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) override {
    return honest_.Repeat(proofs);
  }
  absl::StatusOr<uint32_t> Stream() override { return honest_.Stream(); }

 private:
  DataSet& honest_;
  Cheat cheat_;
  int link_ = 0;
};

// A prover with two cards, of which the second may cheat.
class TwoCards : public ::testing::Test {
 protected:
  std::unique_ptr<DataSet> Make(int card, int64_t items) const {
    return MakeCpuWalker(*UsablePaths().front(), 1)
        ->Make(DataKey(plan_.data_seed, card), items, {})
        .value();
  }
  absl::StatusOr<Transcript> Prove(const Cheat& cheat = {}) {
    CheatingDataSet second(*second_, cheat);
    SP_ASSIGN_OR_RETURN(Transcript transcript,
                        RunChain(plan_, std::array<DataSet*, 2>{first_.get(), &second}));
    transcript.busy_seconds = {1, 1};  // The real times depend on this machine's load.
    return transcript;
  }
  ChainFinding Check(const Transcript& transcript) const {
    return CheckChain(plan_, transcript, options_).value();
  }

  void ExpectOnlyTheSecondCardConvicted(const Transcript& transcript) const {
    const ChainFinding finding = Check(transcript);
    EXPECT_FALSE(finding.honest || finding.proves_memory);
    EXPECT_FALSE(finding.cards[0].invalid.has_value());
    EXPECT_TRUE(finding.cards[1].invalid.has_value());
    for (const CardFinding& card : finding.cards) EXPECT_EQ(card.bandwidth_low, 0);
  }

  Plan plan_ = {Sha256("a"), Sha256("b"), kLinks, {{21, 256}, {40, 300}}};
  CheckOptions options_ = {
      .seconds = kLinks * kLinkSeconds, .sample_size = 20, .sample_seed = "seed"};
  std::unique_ptr<DataSet> first_ = Make(0, 21);
  std::unique_ptr<DataSet> second_ = Make(1, 40);
};

TEST_F(TwoCards, AnHonestChainProvesEachCardsOwnFigures) {
  const ChainFinding finding = Check(Prove().value());
  EXPECT_TRUE(finding.honest && finding.proves_memory);
  EXPECT_EQ(finding.counted_links, kLinks);
  for (const int i : {0, 1}) {
    const CardFinding& card = finding.cards[i];
    const double truth = static_cast<double>(plan_.cards[i].quota) * 63 * 2048 / kLinkSeconds;
    EXPECT_EQ(card.memory_bytes, plan_.cards[i].items * 2048);
    EXPECT_NEAR(card.bandwidth / truth, 1, 0.06);
    EXPECT_NEAR(card.bandwidth_low / truth, 0.8, 0.06);  // A sample of 20 costs nearly a fifth.
    EXPECT_FALSE(card.holds_up);
  }
}

TEST_F(TwoCards, OnlyAChainThatIsFastEnoughPutsMemoryOnTheCard) {
  const Transcript transcript = Prove().value();
  options_.seconds = 1e-4;
  const CardFinding card = Check(transcript).cards[0];
  EXPECT_NEAR(card.memory_bytes_low, 21 * 2048 * (0.94 - 110e9 / card.bandwidth_low), 1);
  EXPECT_EQ(LeastBytesOnCard(80e9, 100e9), 0);
}

TEST_F(TwoCards, InventedProofsAreCaught) {
  const auto invent = [](int link, std::vector<WalkProof>& proofs) {
    for (WalkProof& proof : proofs) proof.digest ^= link % 2;
    return absl::OkStatus();
  };
  ExpectOnlyTheSecondCardConvicted(Prove(invent).value());
}

TEST_F(TwoCards, ASmallerDataSetThanWasDeclaredIsCaught) {
  second_ = Make(1, 39);
  ExpectOnlyTheSecondCardConvicted(Prove().value());
}

TEST_F(TwoCards, OneDataSetCannotStandForTwoCards) {
  plan_.cards[1] = plan_.cards[0];
  second_ = Make(0, 21);
  ExpectOnlyTheSecondCardConvicted(Prove().value());
}

TEST_F(TwoCards, CardsThatTakeTurnsOverTheWholeChainAreCaught) {
  // Each card walks all links alone, as if the other had found nothing.
  Transcript transcript = {std::vector(kLinks, Link(2))};
  for (const int card : {0, 1}) {
    Key key = FirstKey(plan_);
    for (Link& link : transcript.links) {
      Link alone(2);
      const CardPlan& own = plan_.cards[card];
      link[card] = alone[card] =
          (card == 0 ? first_ : second_)->Walk(key, own.quota, own.threshold()).value();
      key = NextKey(key, alone);
    }
  }
  const ChainFinding finding = Check(transcript);
  EXPECT_FALSE(finding.honest);
  EXPECT_GT(finding.cards[0].invalid.value().link, 0);
}

TEST_F(TwoCards, ALinkInWhichOneCardIsShortCountsForNoCardAndNamesThatCard) {
  const auto sit_out = [](int link, std::vector<WalkProof>& proofs) {
    proofs.resize(link < 4 ? kLeastProofs : kLeastProofs - 1);
    return absl::OkStatus();
  };
  const Transcript transcript = Prove(sit_out).value();
  const ChainFinding finding = Check(transcript);
  EXPECT_TRUE(finding.honest);
  EXPECT_EQ(finding.counted_links, 4);
  EXPECT_NEAR(finding.cards[0].proofs, 4 * kExpectedProofs, 60);
  EXPECT_EQ(finding.cards[1].proofs, 4 * kLeastProofs);
  EXPECT_FALSE(finding.cards[0].holds_up);
  EXPECT_TRUE(finding.cards[1].holds_up);
  // The void links must not bring the average of 60 ms down to 20.
  EXPECT_FALSE(finding.proves_memory);
}

TEST_F(TwoCards, ACardThatAbandonsTheWalksThatMeetAMissingItemProvesNothing) {
  // A path that spoils a walk which meets one of the 40 items stands in for dropping that walk.
  static Rows missing;
  kPortablePath.make(DataKey(plan_.data_seed, 1), 39, kItemDomain, kItemDoubleRounds, missing);
  static Path lacking = kPortablePath;
  lacking.step = [](const Rows& item, const Rows* wanted, Rows& state) {
    kPortablePath.step(item.words[0][0] == missing.words[0][0] ? state : item, wanted, state);
  };
  const auto partial = MakeCpuWalker(lacking, 1)->Make(DataKey(plan_.data_seed, 1), 40, {}).value();
  const CardPlan& card = plan_.cards[1];
  plan_.links = 1;
  const auto finished = partial->Walk(FirstKey(plan_), card.quota, card.threshold()).value();
  const auto abandon = [&](int, std::vector<WalkProof>& proofs) {
    std::erase_if(proofs,
                  [&](const WalkProof& proof) { return std::ranges::count(finished, proof) == 0; });
    return absl::OkStatus();
  };
  const Transcript transcript = Prove(abandon).value();
  EXPECT_NEAR(transcript.links[0][1].size(), kExpectedProofs * std::pow(39.0 / 40, 64), 15);
  EXPECT_EQ(Check(transcript).cards[1].bandwidth, 0);
}

TEST_F(TwoCards, AnOverstatedBandwidthMakesLongLinksThatProveNoMemory) {
  const Transcript transcript = Prove().value();
  options_.seconds = kLinks * 0.0399;
  EXPECT_TRUE(Check(transcript).proves_memory);
  options_.seconds = kLinks * 0.0401;
  const ChainFinding finding = Check(transcript);
  EXPECT_FALSE(finding.proves_memory);
  EXPECT_GT(finding.cards[0].bandwidth_low, 0);
}

TEST_F(TwoCards, TheCardThatTheOthersWaitForIsNamed) {
  Transcript transcript = Prove().value();
  transcript.busy_seconds = {0.3, 0.24};
  EXPECT_TRUE(Check(transcript).cards[0].holds_up);
  EXPECT_FALSE(Check(transcript).cards[1].holds_up);
  transcript.busy_seconds = {0.3, NAN};
  EXPECT_FALSE(Check(transcript).cards[0].holds_up);
}

TEST_F(TwoCards, ATranscriptOrAPlanOfTheWrongFormIsRefusedWithItsField) {
  const Transcript honest = Prove().value();
  const auto refusal = [&](auto change, const char* text) {
    Transcript transcript = honest;
    Plan plan = plan_;
    change(plan, transcript.links[3]);
    EXPECT_THAT(CheckChain(plan, transcript, options_), Fails(StatusCode::kInvalidArgument, text));
  };
  refusal([](Plan&, Link& link) { link[1][1] = link[1][0]; }, "link 3, card 1: a nonce");
  refusal([](Plan&, Link& link) { link[1].back().nonce = 300; }, "a nonce is 300");
  refusal([](Plan&, Link& link) { link[0][0].nonce += uint64_t{1} << 32; }, "a nonce");
  refusal([](Plan& plan, Link& link) { link[0][0].digest = plan.cards[0].threshold(); },
          "a digest");
  refusal([](Plan&, Link& link) { link[0].resize(513); }, "the number of proofs is 513");
  refusal([](Plan&, Link& link) { link.pop_back(); }, "the number of cards in link 3 is 1");
  refusal([](Plan& plan, Link&) { --plan.links; }, "the number of links is 12");
  refusal([](Plan& plan, Link&) { plan.cards[1].quota = 0; }, "cards[1].quota is 0");
  refusal([](Plan& plan, Link&) { plan.cards[0].items = 0; }, "cards[0].items is 0");
  options_.seconds = NAN;
  refusal([](Plan&, Link&) {}, "seconds");
}

TEST_F(TwoCards, AChainWithoutLinksProvesNothing) {
  const ChainFinding finding = Check({});
  EXPECT_FALSE(finding.proves_memory);
  EXPECT_EQ(finding.cards[0].bandwidth_low, 0);
}

TEST_F(TwoCards, AFaultOfTheCheckerConvictsNobody) {
  Path wrong = *UsablePaths().front();
  wrong.finish = [](Rows&) {};
  options_.path = &wrong;
  EXPECT_THAT(CheckChain(plan_, Prove().value(), options_),
              Fails(StatusCode::kInternal, "the checker's own"));
}

TEST_F(TwoCards, ACardThatFailsGetsItsErrorAndTheOtherIsOnlyAborted) {
  const auto fail = [](int link, std::vector<WalkProof>&) {
    return link < 2 ? absl::OkStatus() : absl::InternalError("it fell off the bus");
  };
  EXPECT_THAT(Prove(fail), Fails(StatusCode::kInternal, "off the bus"));

  Chain chain(plan_);
  CheatingDataSet failing(*second_, fail);
  auto sound = std::async(std::launch::async, [&] { return chain.Run(0, *first_, {}); });
  EXPECT_THAT(chain.Run(1, failing, {}), Fails(StatusCode::kInternal, "off the bus"));
  EXPECT_THAT(sound.get(), Fails(StatusCode::kAborted, "card 1 has left the chain"));
  EXPECT_EQ(chain.transcript().links.size(), 2);
}

TEST_F(TwoCards, ACardThatWaitsForAHungOneCanBeCancelled) {
  int polls = 0;
  EXPECT_THAT(Chain(plan_).Run(0, *first_, [&] { return ++polls > 2; }),
              Fails(StatusCode::kCancelled, ""));
}

TEST(QuotaFor, FillsALinkAndIsValidWhateverACardReports) {
  EXPECT_EQ(QuotaFor(3e12), 457763);
  for (const double nothing : {0.0, -1.0, std::nan("")}) EXPECT_EQ(QuotaFor(nothing), kLeastQuota);
  EXPECT_EQ(QuotaFor(INFINITY), kMostNonces);
}

TEST(LeastWalks, IsCloseToTheTruthAndRarelyAboveItHoweverManyFakesAreAdded) {
  const CardPlan card = {.items = 1, .quota = 457763};
  constexpr int64_t kLongChain = 500;
  constexpr int kSample = 200;
  const int64_t all = kLongChain * card.quota;
  EXPECT_NEAR(LeastWalks(card, kLongChain, kLongChain * kExpectedProofs, kSample) / all, 0.98,
              0.002);
  EXPECT_EQ(LeastWalks(card, kLongChain, kLongChain * kMostProofs, kSample), all);
  EXPECT_EQ(LeastWalks(card, kLongChain, kLongChain * kExpectedProofs, 3), 0);

  // A cheat walks 80% of its nonces, and pads its proofs by just enough to be credited with more.
  const auto walks = 0.8 * static_cast<double>(all);
  int64_t enough = 0;
  while (LeastWalks(card, kLongChain, enough, kSample) <= walks) ++enough;
  std::mt19937_64 random(1);
  std::poisson_distribution<int64_t> proofs(0.8 * kLongChain * kExpectedProofs);
  constexpr int kTrials = 4000;
  double successes = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const double true_share = static_cast<double>(proofs(random)) / static_cast<double>(enough);
    successes += std::pow(std::min(true_share, 1.0), kSample);
  }
  EXPECT_LT(successes / kTrials, 1.0 / 40);
}

}  // namespace
}  // namespace spherepow::memory
