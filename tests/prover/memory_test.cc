// A prover's proof of memory, on fake devices whose walks are the CPU's.
#include <atomic>

#include "absl/strings/str_cat.h"
#include "common/memory/checker.h"
#include "tests/prover/harness.h"

namespace spherepow::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kRoom = 50;  // The items that a fake card holds.

// How a fake card's memory behaves. A test may change the atomics at any time.
struct Memory {
  absl::Status room = {};
  absl::Status making = {};  // The error of a data set of kRoom items.
  bool is_cpu = false;
  bool rotten = false;  // Its data set of kRoom items has wrong bits.
  std::atomic<bool> dies = false;
  std::atomic<bool> flips_a_bit = false;  // The last proof of each link is false.
  std::atomic<int> data_sets = 0;         // How many are alive.
};

class CountedDataSet final : public memory::DataSet {
 public:
  CountedDataSet(std::unique_ptr<DataSet> real, Memory& memory)
      : real_(std::move(real)), memory_(memory) {
    ++memory_.data_sets;
  }
  ~CountedDataSet() override { --memory_.data_sets; }

  absl::StatusOr<std::vector<memory::WalkProof>> Walk(const memory::Key& key, int64_t nonces,
                                                      uint64_t threshold) override {
    if (memory_.dies) return absl::InternalError("the card has fallen off the bus");
    SP_ASSIGN_OR_RETURN(auto proofs, real_->Walk(key, nonces, threshold));
    if (memory_.flips_a_bit && !proofs.empty()) proofs.back().digest ^= 1;
    return proofs;
  }
  absl::StatusOr<std::vector<uint64_t>> Repeat(
      std::span<const memory::KeyedProof> proofs) override {
    return real_->Repeat(proofs);
  }
  absl::StatusOr<uint32_t> Stream() override { return real_->Stream(); }

 private:
  std::unique_ptr<DataSet> real_;
  Memory& memory_;
};

class FakeWalker final : public memory::Walker {
 public:
  explicit FakeWalker(Memory& memory) : memory_(memory) {}

  std::string hardware() const override { return "a fake"; }
  int64_t memory_bytes() const override { return kRoom * memory::kItemBytes; }
  bool uses_host_memory() const override { return memory_.is_cpu; }
  absl::StatusOr<int64_t> Room() const override {
    SP_RETURN_IF_ERROR(memory_.room);
    return kRoom;
  }
  absl::StatusOr<std::unique_ptr<memory::DataSet>> Make(
      const memory::Key& key, int64_t items, const CancelCheck& cancelled) const override {
    if (items == kRoom) SP_RETURN_IF_ERROR(memory_.making);
    const auto real = MakeCpuWalker(*memory::UsablePaths().front(), 1);
    SP_ASSIGN_OR_RETURN(
        auto data,
        real->Make(items == kRoom && memory_.rotten ? memory::Key() : key, items, cancelled));
    return std::make_unique<CountedDataSet>(std::move(data), memory_);
  }

 private:
  Memory& memory_;
};

class ProverMemory : public ::testing::Test {
 protected:
  void Open(int devices) {
    std::vector<std::shared_ptr<Engine>> engines(devices);
    for (int i = 0; i < devices; ++i)
      engines[i] = FakeEngine::Make({.device = absl::StrCat("fake:", i)});
    options_.open_walker = [this](const DeviceId& device, int) {
      return std::make_unique<FakeWalker>(memory_[device.index]);
    };
    prover_ = OpenProver(engines, options_);
  }

  // Begins a hold, and returns each device's items.
  std::vector<int64_t> Hold() {
    hold_ = prover_->BeginHoldMemory(request_);
    held_ = Await(hold_).value();
    plan_ = {request_.data_seed, Sha256("chain"), 3, {}};
    std::vector<int64_t> items;
    for (const HeldMemory& device : held_.devices) {
      items.push_back(device.items);
      if (device.items > 0) plan_.cards.push_back({device.items, memory::kLeastQuota});
    }
    return items;
  }

  Call<WalkReply> BeginWalk(absl::Duration duration = absl::Hours(1)) {
    return prover_->BeginWalkMemory({held_.hold_id, plan_.chain_seed, plan_.links,
                                     std::vector(plan_.cards.size(), memory::kLeastQuota),
                                     duration});
  }

  // Follows a chain to its end, and keeps its links and the last word on its cards.
  absl::Status Follow(const Call<WalkReply>& walk) {
    while (true) {
      SP_ASSIGN_OR_RETURN(WalkReply reply, Await(walk));
      if (reply.cards.empty()) return absl::OkStatus();
      cards_ = reply.cards;
      transcript_.links.insert(transcript_.links.end(), reply.links.begin(), reply.links.end());
    }
  }

  void ExpectAnHonestChain() {
    transcript_ = {};
    ASSERT_OK(Follow(BeginWalk()));
    EXPECT_EQ(transcript_.links.size(), plan_.links);
    for (const WalkingCard& card : cards_) EXPECT_EQ(card.fault, "");
    EXPECT_TRUE(CheckChain(plan_, transcript_,
                           {.seconds = 1, .sample_size = 5, .sample_seed = "s", .threads = 1})
                    .value()
                    .honest);
  }

  bool MemoryComesBack() {
    return WaitUntil(
        [&] { return memory_[0].data_sets + memory_[1].data_sets + memory_[2].data_sets == 0; });
  }

  Memory memory_[3];
  ProverOptions options_ = TestOptions();
  std::unique_ptr<Prover> prover_;
  HoldRequest request_ = {.data_seed = Sha256("seed"), .duration = absl::Hours(1)};
  Call<HoldReply> hold_;
  HoldReply held_;
  memory::Plan plan_;
  memory::Transcript transcript_;
  std::vector<WalkingCard> cards_;
};

TEST_F(ProverMemory, AllCardsWalkOneChainAndThenSearchAgain) {
  Open(2);
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_THAT(Hold(), ElementsAre(kRoom, kRoom));
    EXPECT_GT(held_.devices[1].bandwidth, 0);
    ExpectAnHonestChain();
    EXPECT_EQ(memory_[0].data_sets + memory_[1].data_sets, 0);
    EXPECT_EQ(Await(hold_).value().hold_id, "");
  }
  EXPECT_EQ(Prove(*prover_, FirstNonces(100)).value(), ExpectedProofs(FirstNonces(100)));
}

TEST_F(ProverMemory, TheChainLeavesOutTheCardsThatHoldNothing) {
  memory_[0].making = absl::ResourceExhaustedError("another program was quicker");
  memory_[1].room = absl::ResourceExhaustedError("40 GB are in use");
  Open(3);
  EXPECT_THAT(Hold(), ElementsAre(0, 0, kRoom));
  EXPECT_EQ(held_.devices[0].obstacle, Obstacle::kOccupied);
  EXPECT_EQ(held_.devices[1].problem, "40 GB are in use");
  ExpectAnHonestChain();
}

TEST_F(ProverMemory, ACpuHoldsOnlyWhatIsAskedAndTheLimitBoundsEveryCard) {
  memory_[1].is_cpu = true;
  options_.load.memory_limit = 40 * memory::kItemBytes;
  Open(2);
  EXPECT_THAT(Hold(), ElementsAre(40, 0));
  EXPECT_EQ(held_.devices[1].obstacle, Obstacle::kNotAsked);
  hold_ = nullptr;
  request_.cpu_bytes = 7 * memory::kItemBytes - 1;
  EXPECT_THAT(Hold(), ElementsAre(40, 7));
}

TEST_F(ProverMemory, ACpuDoesNotBeginADataSetThatItCannotHold) {
  memory_[0].is_cpu = true;
  request_.cpu_bytes = 80e9;
  Open(1);
  EXPECT_THAT(Hold(), ElementsAre(0));
  EXPECT_EQ(held_.devices[0].obstacle, Obstacle::kNoRoom);
}

TEST_F(ProverMemory, ACardWithBadMemoryIsFaultyBeforeItSendsAProof) {
  memory_[0].rotten = true;
  Open(2);
  EXPECT_THAT(Hold(), ElementsAre(0, kRoom));
  EXPECT_EQ(held_.devices[0].obstacle, Obstacle::kFault);
  EXPECT_TRUE(WaitUntil(
      [&] { return prover_->GetStatus("")->devices[0].state == DeviceState::kOutOfService; }));
  ExpectAnHonestChain();
}

TEST_F(ProverMemory, ACardThatFlipsABitInTheChainIsFaultyAtItsEnd) {
  Open(2);
  Hold();
  memory_[1].flips_a_bit = true;
  EXPECT_OK(Follow(BeginWalk()));
  EXPECT_EQ(transcript_.links.size(), plan_.links);
  EXPECT_EQ(cards_.at(0).fault, "");
  EXPECT_THAT(cards_.at(1).fault, HasSubstr("false proof"));
  EXPECT_TRUE(WaitUntil(
      [&] { return prover_->GetStatus("")->devices[1].state == DeviceState::kOutOfService; }));
}

TEST_F(ProverMemory, AChainThatRunsOutOfTimeIsRecheckedToo) {
  Open(1);
  Hold();
  memory_[0].flips_a_bit = true;
  plan_.links = memory::kMostLinks;
  EXPECT_OK(Follow(BeginWalk(absl::Milliseconds(200))));
  EXPECT_EQ(cards_.at(0).fault.empty(), transcript_.links.empty());
}

TEST_F(ProverMemory, ACardThatDiesInTheChainIsNamed) {
  Open(2);
  Hold();
  memory_[1].dies = true;
  EXPECT_THAT(Follow(BeginWalk()), Fails(StatusCode::kAborted, "fallen off the bus"));
  EXPECT_EQ(cards_.at(0).fault, "");
  EXPECT_THAT(cards_.at(1).fault, HasSubstr("fallen off the bus"));
  EXPECT_TRUE(MemoryComesBack());
}

TEST_F(ProverMemory, TheMemoryComesBackHoweverAHoldEnds) {
  Open(1);
  Hold();
  EXPECT_EQ(memory_[0].data_sets, 1);
  hold_ = nullptr;
  EXPECT_TRUE(MemoryComesBack());

  Hold();
  plan_.links = memory::kMostLinks;
  EXPECT_OK(Follow(BeginWalk(absl::Milliseconds(20))));
  EXPECT_LT(transcript_.links.size(), plan_.links);
  EXPECT_TRUE(MemoryComesBack());

  Hold();
  EXPECT_OK(Prove(*prover_, FirstNonces(100)).status());
  EXPECT_THAT(Await(hold_), Fails(StatusCode::kAborted, "a round"));
  ASSERT_OK(Await(prover_->BeginStop("")).status());

  request_.duration = absl::Milliseconds(200);
  hold_ = prover_->BeginHoldMemory(request_);
  absl::StatusOr<HoldReply> reply = Await(hold_);
  if (reply.ok()) reply = Await(hold_);
  EXPECT_THAT(reply, Fails(StatusCode::kDeadlineExceeded, "duration"));
  EXPECT_TRUE(MemoryComesBack());
}

TEST_F(ProverMemory, ABadOrUntimelyRequestIsRefused) {
  Open(1);
  EXPECT_THAT(Await(prover_->BeginHoldMemory({})), Fails(StatusCode::kInvalidArgument, "duration"));
  EXPECT_THAT(Await(prover_->BeginHoldMemory({.prover_id = "other"})),
              Fails(StatusCode::kFailedPrecondition, "other"));
  EXPECT_THAT(Await(BeginWalk()), Fails(StatusCode::kNotFound, "hold_id"));
  Hold();
  EXPECT_THAT(Await(prover_->BeginHoldMemory(request_)),
              Fails(StatusCode::kFailedPrecondition, "another client"));
  plan_.links = 0;
  EXPECT_THAT(Await(BeginWalk()), Fails(StatusCode::kInvalidArgument, "links"));
  plan_.links = 1;
  ExpectAnHonestChain();
  // A data set is walked only once, so that no client gets a second try.
  EXPECT_THAT(Await(BeginWalk()), Fails(StatusCode::kFailedPrecondition, "walked"));
  ASSERT_OK(prover_->Start({TestRound()}).status());
  EXPECT_THAT(Await(prover_->BeginHoldMemory(request_)),
              Fails(StatusCode::kFailedPrecondition, "round"));
}

}  // namespace
}  // namespace spherepow::testing
