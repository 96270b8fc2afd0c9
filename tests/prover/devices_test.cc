// Several devices, some of them slow, failing or lying.
#include <atomic>

#include "absl/strings/str_cat.h"
#include "tests/prover/harness.h"
#include "tests/support/simulated_clock.h"

namespace spherepow::testing {
namespace {

using absl::StatusCode;
using ::testing::HasSubstr;

// Three devices do 100 nonces/s, and the last does 10.
class FourDevices : public ::testing::Test {
 protected:
  FourDevices() {
    options_.devices.clock = &clock_;
    for (int i = 0; i < 4; ++i) {
      engines_.push_back(FakeEngine::Make({.device = absl::StrCat("fake:", i),
                                           .batch_size = 33,
                                           .nonce_time = absl::Milliseconds(i < 3 ? 10 : 100),
                                           .clock = &clock_}));
    }
  }
  ~FourDevices() override {
    for (const auto& engine : engines_) engine->Resume();
    clock_.Release();
  }

  std::string Start(const StartRequest& request) {
    prover_ = OpenProver({engines_.begin(), engines_.end()}, options_);
    return prover_->Start(request).value().id;
  }
  DeviceStatus Device(int i) { return prover_->GetStatus("")->devices[i]; }

  void ExpectEveryProofOnce(const std::string& id, const StartRequest& request) {
    EXPECT_EQ(ByNonce(StreamAll(*prover_, {id}).value()), ExpectedProofs(request));
    EXPECT_EQ(Current(*prover_).nonces_checked, request.split.limit);
  }

  SimulatedClock clock_;
  std::vector<std::shared_ptr<FakeEngine>> engines_;
  ProverOptions options_ = TestOptions();
  std::unique_ptr<Prover> prover_;
};

// An engine that chooses its kernels when it is prepared, as `opencl` does.
class ChoosingEngine final : public Engine {
 public:
  EngineInfo info() const override {
    EngineInfo info = fake_->info();
    info.kernels = prepared_ ? "slow kernels; the fast ones failed" : "fast kernels";
    return info;
  }
  absl::Status Prepare(const LoadOptions&) const override {
    prepared_ = true;
    return absl::OkStatus();
  }
  absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const override {
    return fake_->CheckLoad(spec, options);
  }
  absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                              const LoadOptions& options) const override {
    return fake_->Load(spec, options);
  }

 private:
  const std::shared_ptr<FakeEngine> fake_ = FakeEngine::Make({});
  mutable std::atomic<bool> prepared_ = false;
};

TEST(OneDevice, NamesInItsStatusTheKernelsThatItsEngineHasChosen) {
  const auto prover = OpenProver({std::make_shared<ChoosingEngine>()});
  ASSERT_OK(Prove(*prover, FirstNonces(4)));
  EXPECT_EQ(prover->GetStatus("")->devices[0].hardware, "none, slow kernels; the fast ones failed");
}

TEST_F(FourDevices, CommitAtLeast95PercentOfTheSumOfTheirRates) {
  constexpr int64_t kSeconds = 120;
  constexpr int64_t kCapacity = 310 * kSeconds;
  clock_.Hold();
  Start({TestRound()});
  ASSERT_TRUE(clock_.RunFor(absl::Seconds(kSeconds), 4));
  EXPECT_TRUE(WaitUntil([&] { return Current(*prover_).nonces_checked >= 0.95 * kCapacity; }));
  const RoundStatus status = Current(*prover_);
  EXPECT_LE(status.nonces_checked, kCapacity);
  EXPECT_GE(status.nonces_per_second, 0.98 * 310);
  EXPECT_NEAR(Device(3).nonces_per_second, 10, 0.4);
  RecordProperty("committed_share", absl::StrCat(1.0 * status.nonces_checked / kCapacity));
  RecordProperty("sustained_share", absl::StrCat(status.nonces_per_second / 310));
}

class OneOfFourFails : public FourDevices, public ::testing::WithParamInterface<Fault> {};

TEST_P(OneOfFourFails, AndNoNonceIsLostAndNoWrongProofIsStreamed) {
  const StartRequest request = FirstNonces(6000);
  clock_.Hold();
  const std::string id = Start(request);
  ASSERT_TRUE(clock_.RunFor(absl::Seconds(10), 4));
  engines_[1]->SetFault(GetParam(), /*after_nonces=*/5);
  clock_.Release();
  ExpectEveryProofOnce(id, request);
  EXPECT_EQ(Device(1).state, DeviceState::kOutOfService);
  EXPECT_NE(Device(1).problem, "");
  EXPECT_GT(Device(1).nonces_checked, 800);  // What it did before its last good check stands.
  EXPECT_OK(prover_->Readiness());
}

INSTANTIATE_TEST_SUITE_P(Faults, OneOfFourFails,
                         ::testing::Values(Fault::kDies, Fault::kWrongBits, Fault::kFalseProofs,
                                           Fault::kNan, Fault::kRottenWeights));

TEST_F(FourDevices, TheStreamSaysWhichOneFoundEachProof) {
  const std::string id = Start(FirstNonces(3000));
  std::vector<int64_t> found(4);
  ASSERT_OK(Stream(*prover_, {id}, [&](const ProofUpdate& update) {
    EXPECT_EQ(update.devices.size(), update.proofs.size());
    for (const uint32_t device : update.devices) ++found.at(device);
    return absl::OkStatus();
  }));
  for (int i = 0; i < 4; ++i)
    EXPECT_TRUE(WaitUntil([&] { return Device(i).proofs == found[i]; })) << i;
}

TEST_F(FourDevices, OneThatHangsLeavesServiceAndItsNoncesGoToTheOthers) {
  options_.devices.timeout = absl::Hours(1);
  const StartRequest request = FirstNonces(3000);
  clock_.Hold();
  engines_[0]->Pause();
  const std::string id = Start(request);
  ASSERT_TRUE(WaitUntil([&] { return engines_[0]->counts().waiting == 1; }));
  clock_.Release();
  ASSERT_TRUE(WaitUntil([&] {
    return Current(*prover_).nonces_checked >= 3000 - 2 * 33 &&
           Device(1).state != DeviceState::kSearching &&
           Device(2).state != DeviceState::kSearching && Device(3).state != DeviceState::kSearching;
  }));
  ASSERT_TRUE(clock_.AdvanceUntil(absl::Minutes(5),
                                  [&] { return Device(0).state == DeviceState::kOutOfService; }));
  ExpectEveryProofOnce(id, request);
  EXPECT_THAT(Device(0).problem, HasSubstr("device-timeout"));
  EXPECT_EQ(Await(prover_->BeginStop("")).value()->phase, Phase::kStopped);
  engines_[0]->Resume();  // What it returns now is ignored.
  ASSERT_TRUE(WaitUntil([&] { return engines_[0]->counts().models == 0; }));
  ExpectEveryProofOnce(id, request);
}

TEST(OneDevice, ThatNeverAnswersIsLeftBehindAtTheEnd) {
  // The hung thread outlives the test, and with it all that it uses.
  static auto* const clock = new SimulatedClock;
  int abandoned = 0;
  ProverOptions options = TestOptions();
  options.devices.clock = clock;
  options.devices.timeout = absl::Minutes(1);
  options.devices.exit_timeout = absl::ZeroDuration();
  options.devices.abandoned = [&] { ++abandoned; };
  const auto engine = FakeEngine::Make({.device = "fake:0"});
  engine->Pause();
  auto prover = OpenProver({engine}, options);
  ASSERT_OK(prover->Start(FirstNonces(100)));
  ASSERT_TRUE(WaitUntil([&] { return engine->counts().waiting == 1; }));
  ASSERT_TRUE(clock->AdvanceUntil(absl::Seconds(5),
                                  [&] { return Current(*prover).phase == Phase::kFailed; }));
  prover.reset();
  EXPECT_EQ(abandoned, 1);
}

TEST(OneDevice, ThatHangsUnnoticedInItsSelfTestIsLeftBehindToo) {
  static auto* const clock = new SimulatedClock;
  clock->Hold();
  int abandoned = 0;
  ProverOptions options = TestOptions();
  options.devices.clock = clock;
  options.devices.exit_timeout = absl::ZeroDuration();
  options.devices.abandoned = [&] { ++abandoned; };
  options.devices.self_test = [](const Engine&) {
    clock->SleepFor(absl::InfiniteDuration());
    return absl::OkStatus();
  };
  auto prover = OpenProver({FakeEngine::Make({.device = "fake:0"})}, options);
  ASSERT_TRUE(clock->RunFor(absl::ZeroDuration(), 1));
  prover.reset();
  EXPECT_EQ(abandoned, 1);
}

TEST_F(FourDevices, OneThatFailsTheSelfTestGetsNoWork) {
  options_.devices.self_test = [](const Engine& engine) {
    return engine.info().device.ToString() == "fake:2" ? absl::DataLossError("wrong bits")
                                                       : absl::OkStatus();
  };
  ExpectEveryProofOnce(Start(FirstNonces(1000)), FirstNonces(1000));
  ASSERT_TRUE(WaitUntil([&] { return prover_->Readiness().ok(); }));
  EXPECT_EQ(prover_->workers()[2].health.self_test_failures, 1);
  EXPECT_EQ(engines_[2]->counts().loads, 0);
}

TEST_F(FourDevices, WithNoneLeftTheRoundFailsAndTheProverIsNotReady) {
  for (const auto& engine : engines_) engine->SetFault(Fault::kDies, 500);
  const std::string id = Start({TestRound()});
  EXPECT_FALSE(StreamAll(*prover_, {id}).value().empty());
  EXPECT_EQ(Current(*prover_).phase, Phase::kFailed);
  EXPECT_THAT(Current(*prover_).problem, HasSubstr("fake:3: the device has fallen off the bus"));
  EXPECT_THAT(prover_->Readiness(), Fails(StatusCode::kUnavailable, "no device is in service"));
  EXPECT_THAT(prover_->Start({TestRound()}),
              Fails(StatusCode::kUnavailable, "no device is in service"));
}

TEST(OneDevice, ThatWentBadBetweenRoundsIsCaughtBeforeItsWorkCounts) {
  const auto engine = FakeEngine::Make({});
  std::atomic<bool> bad = false;
  ProverOptions options = TestOptions();
  options.devices.self_test = [&](const Engine&) {
    return bad ? absl::DataLossError("wrong bits") : absl::OkStatus();
  };
  const auto prover = OpenProver({engine}, options);
  ASSERT_OK(Prove(*prover, FirstNonces(100)));
  engine->SetFault(Fault::kFalseProofs);
  bad = true;
  EXPECT_TRUE(Prove(*prover, FirstNonces(100, "next")).value().empty());
  EXPECT_EQ(prover->workers()[0].health.self_test_failures, 1);
}

TEST(OneDevice, WhoseMemoryIsInUseAtTheStartGetsReadyWhenItIsFree) {
  std::atomic<bool> in_use = true;
  ProverOptions options = TestOptions();
  options.devices.self_test = [&](const Engine&) {
    return in_use ? absl::ResourceExhaustedError("out of memory") : absl::OkStatus();
  };
  const auto prover = OpenProver({FakeEngine::Make({})}, options);
  EXPECT_TRUE(
      WaitUntil([&] { return prover->Readiness().message().ends_with("fake:0: out of memory"); }));
  EXPECT_TRUE(Prove(*prover, FirstNonces(100)).value().empty());
  in_use = false;
  EXPECT_TRUE(WaitUntil([&] { return prover->Readiness().ok(); }));
  EXPECT_EQ(Prove(*prover, FirstNonces(100)).value(), ExpectedProofs(FirstNonces(100)));
}

TEST(OneDevice, WithoutMemoryStaysInServiceAndAnotherStartTriesAgain) {
  const auto engine = FakeEngine::Make({});
  const auto prover = OpenProver({engine});
  engine->SetFault(Fault::kOutOfMemory);
  EXPECT_TRUE(Prove(*prover, FirstNonces(100)).value().empty());
  EXPECT_THAT(Current(*prover).problem, HasSubstr("out of memory"));
  EXPECT_OK(prover->Readiness());
  engine->SetFault(Fault::kNone);
  EXPECT_EQ(Prove(*prover, FirstNonces(100)).value(), ExpectedProofs(FirstNonces(100)));
}

TEST(OneDevice, RecheckCatchesASingleWrongProofThatTheChecksMiss) {
  const StartRequest request = FirstNonces(200);
  const int64_t victim = ExpectedProofs(request)[1].nonce;
  for (const bool recheck : {false, true}) {
    ProverOptions options = TestOptions();
    options.check_interval = absl::InfiniteDuration();
    options.recheck = recheck;
    const auto engine = FakeEngine::Make({.batch_size = 50});
    engine->SetFault(Fault::kOneWrongBit, victim);
    const auto prover = OpenProver({engine}, options);
    const std::vector<Proof> proofs = Prove(*prover, request).value();
    EXPECT_NE(proofs, ExpectedProofs(request));
    EXPECT_EQ(proofs.empty(), recheck);
    EXPECT_EQ(Current(*prover).phase, recheck ? Phase::kFailed : Phase::kFinished);
  }
}

TEST(OneDevice, ThatIsInexactRefusesARoundWithARecheck) {
  ProverOptions options = TestOptions();
  options.allow_inexact = true;
  const auto prover = OpenProver({FakeEngine::Make({.exact = false})}, options);
  EXPECT_THAT(prover->Start({.round = TestRound(), .recheck = true}),
              Fails(StatusCode::kInvalidArgument, "recheck"));
}

// Records the requests that reach the engine.
class Spy final : public Engine {
 public:
  struct Call {
    std::vector<int64_t> nonces;
    std::vector<int64_t> upcoming;
  };

  EngineInfo info() const override { return {}; }
  absl::Status CheckLoad(const ModelSpec&, const LoadOptions&) const override { return {}; }
  absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                              const LoadOptions&) const override {
    return std::make_unique<Recorder>(spec, calls);
  }

  mutable std::vector<Call> calls;

 private:
  struct Recorder final : Model {
    Recorder(ModelSpec spec, std::vector<Call>& calls) : spec(std::move(spec)), calls(calls) {}
    ModelInfo info() const override { return {}; }
    absl::Status CheckWeights() override { return {}; }
    absl::StatusOr<std::vector<Evaluation>> Evaluate(const Request& request) override {
      calls.push_back({{request.nonces.begin(), request.nonces.end()},
                       {request.upcoming.begin(), request.upcoming.end()}});
      std::vector<Evaluation> results;
      for (const int64_t nonce : request.nonces) {
        results.emplace_back().distance = FakeDistance(spec, request.public_key, nonce);
      }
      return results;
    }

    ModelSpec spec;
    std::vector<Call>& calls;
  };
};

TEST(OneDevice, DoublesItsBatchInALongSearchAndStartsTheNextSmallAgain) {
  const auto spy = std::make_shared<Spy>();
  const auto prover =
      OpenProver({FakeEngine::Make({.batch_size = 5, .real = spy, .doublings = 2})}, TestOptions());
  for (const int64_t height : {1, 2}) {
    spy->calls.clear();
    StartRequest request = FirstNonces(2000);
    request.round.block_height += height;
    EXPECT_EQ(Prove(*prover, request).value(), ExpectedProofs(request));
    ASSERT_GT(spy->calls.size(), 4 * kBatchesPerDoubling);
    for (int i = 0; i < 4 * kBatchesPerDoubling; ++i) {
      ASSERT_EQ(spy->calls[i].nonces.size(), 5 << std::min(i / kBatchesPerDoubling, 2)) << i;
      ASSERT_EQ(spy->calls[i].upcoming, spy->calls[i + 1].nonces) << i;
    }
  }
}

TEST(OneDevice, OfAnAuditsSizeRechecksInsideItsOrdinaryBatches) {
  constexpr int64_t kBatch = 16'896;
  StartRequest request = FirstNonces(8 * kBatch);
  request.round.r_target = 1.3036;  // About 300 proofs in a batch.
  request.recheck = true;
  const auto engine = FakeEngine::Make({.batch_size = kBatch});
  const std::vector<Proof> proofs = Prove(*OpenProver({engine}), request).value();
  EXPECT_EQ(proofs, ExpectedProofs(request));
  const FakeEngine::Counts counts = engine->counts();
  EXPECT_EQ(counts.nonces, 8 * kBatch + std::ssize(proofs) + counts.weight_checks);
  EXPECT_LE(counts.batches, 8 + 2);  // Two short batches end the search.
}

// The device's sixth batch does not end, and the stream must have the proofs of the first five.
void ExpectNoProofToWaitForTheBatchInHand(int64_t batch_size,
                                          std::optional<absl::Duration> duration) {
  SimulatedClock clock;
  ProverOptions options = TestOptions();
  options.devices.clock = &clock;
  const auto engine = FakeEngine::Make({.batch_size = batch_size,
                                        .nonce_time = absl::Milliseconds(110) / batch_size,
                                        .clock = &clock});
  engine->Pause(/*after_batches=*/5);
  const auto prover = OpenProver({engine}, options);
  const std::string id = prover->Start({.round = TestRound(), .duration = duration}).value().id;
  ASSERT_TRUE(WaitUntil([&] { return engine->counts().waiting == 1; }));
  const auto stop = prover->BeginStop(id);
  const int64_t found = engine->counts().nonces - engine->counts().weight_checks;
  EXPECT_TRUE(WaitUntil([&] { return Current(*prover).nonces_checked == found; }));
  EXPECT_EQ(StreamAll(*prover, {.round_id = id, .no_wait = true}).value(),
            ExpectedProofs(FirstNonces(found)));
  EXPECT_EQ(engine->counts().waiting, 1);
  engine->Resume();
  EXPECT_OK(Await(stop));
}

TEST(OneDevice, WithLargeBatchesHoldsNoProofBackAtAStop) {
  ExpectNoProofToWaitForTheBatchInHand(1000, std::nullopt);
}

TEST(OneDevice, WithCostlyChecksHoldsNoProofBackNearTheEndOfItsDuration) {
  ExpectNoProofToWaitForTheBatchInHand(20, absl::Seconds(3));
}

TEST(OneDevice, GetsOnlyFullBatchesAndIsToldEachOneAhead) {
  for (const bool recheck : {false, true}) {
    SCOPED_TRACE(recheck);
    SimulatedClock clock;
    ProverOptions options = TestOptions();
    options.devices.clock = &clock;
    StartRequest request = FirstNonces(3000);
    request.recheck = recheck;
    const auto spy = std::make_shared<Spy>();
    const auto engine = FakeEngine::Make(
        {.batch_size = 33, .nonce_time = absl::Milliseconds(7), .clock = &clock, .real = spy});
    const std::vector<Proof> proofs = Prove(*OpenProver({engine}, options), request).value();
    EXPECT_EQ(proofs, ExpectedProofs(FirstNonces(3000)));
    const FakeEngine::Counts counts = engine->counts();
    EXPECT_EQ(counts.nonces, 3000 + counts.weight_checks + (recheck ? std::ssize(proofs) : 0));
    EXPECT_NEAR(counts.weight_checks, counts.nonces * 0.007, 5);
    for (size_t i = 0; i + 5 < spy->calls.size(); ++i) {
      ASSERT_EQ(spy->calls[i].nonces.size(), 33) << i;
      ASSERT_EQ(spy->calls[i].upcoming, spy->calls[i + 1].nonces) << i;
    }
  }
}

}  // namespace
}  // namespace spherepow::testing
