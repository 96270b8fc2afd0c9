// A prover whose device comes back, in this process or in the next.
#include "tests/prover/harness.h"
#include "tests/support/simulated_clock.h"

namespace spherepow::testing {
namespace {

class Healing : public ::testing::Test {
 protected:
  Healing() {
    options_.data_dir = folder_.Path("journal");
    options_.check_interval = absl::ZeroDuration();
    options_.devices.retest_after = absl::Minutes(1);
    options_.devices.restartable = true;
    options_.devices.clock = &clock_;
    options_.devices.self_test = [](const Engine& engine) {
      return engine.Load({.block_hash = "test", .shape = {}}, {}).status();
    };
  }

  TempDir folder_;
  SimulatedClock clock_;
  ProverOptions options_ = TestOptions();
  const std::shared_ptr<FakeEngine> engine_ = FakeEngine::Make({});
  const StartRequest request_ = FirstNonces(400);
};

TEST_F(Healing, AFailedRoundGoesOnOnceItsDevicePassesTheSelfTest) {
  const auto prover = OpenProver({engine_}, options_);
  engine_->SetFault(Fault::kNan, /*after_nonces=*/200);
  const std::string id = prover->Start(request_).value().id;
  ASSERT_TRUE(WaitForPhase(*prover, Phase::kFailed));
  EXPECT_OK(prover->NeedsRestart());
  engine_->SetFault(Fault::kNone);
  ASSERT_TRUE(clock_.AdvanceUntil(absl::Seconds(10),
                                  [&] { return Current(*prover).phase == Phase::kFinished; }));
  EXPECT_EQ(ByNonce(StreamAll(*prover, {id}).value()), ExpectedProofs(request_));
}

TEST_F(Healing, ARecheckedRoundSendsNoSpoiledProofAndRemembersTheFault) {
  options_.check_interval = absl::InfiniteDuration();  // Only the recheck can find the fault.
  const auto engine = FakeEngine::Make({.batch_size = 100});
  const auto prover = OpenProver({engine}, options_);
  engine->SetFault(Fault::kRareWrongBit);
  StartRequest request = FirstNonces(20'000);
  request.recheck = true;
  const std::string id = prover->Start(request).value().id;
  ASSERT_TRUE(WaitForPhase(*prover, Phase::kFailed));
  engine->SetFault(Fault::kNone);
  ASSERT_TRUE(clock_.AdvanceUntil(absl::Seconds(10),
                                  [&] { return Current(*prover).phase == Phase::kFinished; }));
  EXPECT_EQ(ByNonce(StreamAll(*prover, {id}).value()), ExpectedProofs(request));
  EXPECT_NE(prover->GetStatus("")->devices[0].state, DeviceState::kOutOfService);
  EXPECT_THAT(Await(prover->BeginStop(id)).value()->faults,
              ::testing::ElementsAre(::testing::Pair(0, ::testing::HasSubstr("on a recheck"))));
  EXPECT_TRUE(prover->Start(FirstNonces(1, "next")).value().faults.empty());
}

TEST_F(Healing, TheNextProverGoesOnRecheckingARoundThatAskedForIt) {
  const auto first = FakeEngine::Make({});
  first->Pause();
  options_.batch_grace = absl::ZeroDuration();
  StartRequest request = request_;
  request.recheck = true;
  const std::string id = OpenProver({first}, options_)->Start(request).value().id;
  const std::vector<Proof> proofs = StreamAll(*OpenProver({engine_}, options_), {id}).value();
  EXPECT_EQ(proofs, ExpectedProofs(request));
  EXPECT_EQ(engine_->counts().nonces, 400 + std::ssize(proofs) + engine_->counts().weight_checks);
}

TEST_F(Healing, ARoundWhoseDeviceIsLostDoesNotEndAndTheNextProverFinishesIt) {
  auto prover = OpenProver({engine_}, options_);
  engine_->SetFault(Fault::kDies, /*after_nonces=*/200);
  const std::string id = prover->Start(request_).value().id;
  int64_t polls_since_lost = 0;
  const auto lost = [&] { return !prover->NeedsRestart().ok() && ++polls_since_lost > 2; };
  EXPECT_THAT(Stream(
                  *prover, {id}, [](const ProofUpdate&) { return absl::OkStatus(); }, lost),
              Fails(absl::StatusCode::kCancelled, ""));
  prover->Drain();
  EXPECT_GT(Current(*prover).nonces_checked, 100);
  prover.reset();
  prover = OpenProver({FakeEngine::Make({})}, options_);
  EXPECT_EQ(ByNonce(StreamAll(*prover, {id}).value()), ExpectedProofs(request_));
}

}  // namespace
}  // namespace spherepow::testing
