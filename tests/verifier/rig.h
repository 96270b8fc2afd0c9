// A Rig is a verifier whose devices are FakeEngines. The functions in this file build requests for
// a Rig. A request lists proofs, which are numbered inputs (nonces) that are claimed to pass in a
// round.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/fake_engine.h"
#include "verifier/verifier.h"

namespace spherepow::testing {

// FakeRound returns a round in which half of all nonces pass on a FakeEngine.
inline Round FakeRound(const std::string& block_hash = "hash") {
  return {block_hash, 400, "key", 1.4, *PresetShape("mainnet")};
}

inline VerifyRequest HonestRequest(int64_t proofs, const Round& round = FakeRound()) {
  return {.round = round, .proofs = FakeProofs(round, proofs)};
}

inline Round SealedRound() {
  Round round = FakeRound();
  round.profile = Profile::kSealed;
  return round;
}

// OpenedRequest builds a Merkle tree over `leaves` for SealedRound, without checking or sorting
// them. It returns a request with the tree's root and the openings of a sample of the leaves.
inline VerifyRequest OpenedRequest(const std::vector<Proof>& leaves, int64_t sample_size = 200) {
  VerifyRequest request{
      .round = SealedRound(), .proofs = {}, .sample_size = sample_size, .seed = "seed"};
  request.head = CommitTo(request.round, leaves);
  request.openings =
      OpenPlaces(leaves, DrawPlaces(*request.head, request.seed, sample_size).value());
  return request;
}

// MadeUpProofs returns `count` false proofs. Each claims a distance below r_target, but its nonce's
// true distance is above r_target.
inline std::vector<Proof> MadeUpProofs(int64_t count, const Round& round = FakeRound()) {
  std::vector<Proof> proofs;
  for (int64_t nonce = -1; std::ssize(proofs) < count; --nonce) {
    if (FakeDistance(ModelSpec::ForRound(round), round.public_key, nonce) > round.r_target + 0.01) {
      proofs.push_back({nonce, 1.39});
    }
  }
  return proofs;
}

// FakeSelfTest is a self-test for a FakeEngine. It loads a separate model, and checks one result.
inline absl::Status FakeSelfTest(const Engine& engine) {
  const ModelSpec spec{.block_hash = "self-test", .shape = {}};
  const int64_t nonce = 0;
  const auto model = engine.Load(spec, {});
  if (!model.ok()) return model.status();
  const auto results = (*model)->Evaluate({.public_key = "key", .nonces = {&nonce, 1}});
  if (!results.ok()) return results.status();
  return results->front().distance == FakeDistance(spec, "key", nonce)
             ? absl::OkStatus()
             : absl::DataLossError("the self-test failed");
}

// QuietOptions turns off the timeouts and the limit on work. It also turns off the self-test, so
// that the engines' counters show only the test's own work.
inline VerifierOptions QuietOptions() {
  return {.max_work = 0,
          .devices = {.timeout = absl::InfiniteDuration(),
                      .retest_after = absl::InfiniteDuration(),
                      .exit_timeout = absl::InfiniteDuration(),
                      .self_test = [](const Engine&) { return absl::OkStatus(); }}};
}

class Rig {
 public:
  explicit Rig(int devices = 1, VerifierOptions options = QuietOptions(),
               FakeEngine::Settings settings = {}) {
    std::vector<DeviceEngines> list;
    for (int i = 0; i < devices; ++i) {
      settings.device = "fake:" + std::to_string(i);
      list.push_back({engines_.emplace_back(FakeEngine::Make(settings))});
    }
    verifier_ = Verifier::Create(list, std::move(options)).value();
  }

  Verifier& operator*() const { return *verifier_; }
  Verifier* operator->() const { return verifier_.get(); }
  FakeEngine& engine(int device = 0) const { return *engines_[device]; }

  std::future<absl::StatusOr<Verdict>> Start(VerifyRequest request, CallOptions call = {}) const {
    return std::async(std::launch::async,
                      [this, request = std::move(request), call = std::move(call)] {
                        return verifier_->Verify(request, call);
                      });
  }

 private:
  std::vector<std::shared_ptr<FakeEngine>> engines_;
  std::unique_ptr<Verifier> verifier_;
};

// Outcome returns "honest", "fraud", or the text of the error.
inline std::string Outcome(const absl::StatusOr<Verdict>& verdict) {
  if (!verdict.ok()) return verdict.status().ToString();
  return verdict->fraud ? "fraud" : "honest";
}

}  // namespace spherepow::testing
