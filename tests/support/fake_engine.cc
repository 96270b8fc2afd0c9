#include "tests/support/fake_engine.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/engine/checks.h"
#include "common/protocol/sha256.h"

namespace spherepow::testing {

double FakeDistance(const ModelSpec& spec, const std::string& public_key, int64_t nonce) {
  const Digest digest = Sha256(absl::StrCat(spec.block_hash, "/", public_key, "/", nonce, "/",
                                            spec.shape.dim, "/", ProfileName(spec.profile)));
  uint64_t bits = 0;
  std::memcpy(&bits, digest.data(), sizeof bits);
  return 1.3 + 0.2 * 0x1p-64 * static_cast<double>(bits);
}

std::vector<Proof> FakeProofs(const Round& round, int64_t count) {
  const ModelSpec spec = ModelSpec::ForRound(round);
  std::vector<Proof> proofs;
  for (int64_t nonce = 0; std::ssize(proofs) < count; ++nonce) {
    const double distance = FakeDistance(spec, round.public_key, nonce);
    if (distance < round.r_target) proofs.push_back({nonce, distance});
  }
  return proofs;
}

class FakeEngine::FakeModel final : public Model {
 public:
  // Needs the engine's mutex.
  FakeModel(const FakeEngine& engine, ModelSpec spec, int64_t batch_size,
            std::unique_ptr<Model> real)
      : engine_(engine),
        spec_(std::move(spec)),
        batch_size_(batch_size),
        real_(std::move(real)),
        number_(++engine.counts_.loads) {
    engine.counts_.most_models = std::max(engine.counts_.most_models, ++engine.counts_.models);
  }

  ~FakeModel() override {
    const std::lock_guard lock(engine_.mutex_);
    --engine_.counts_.models;
  }

  ModelInfo info() const override {
    return {.batch_size = batch_size_,
            .memory_bytes = 1'000'000,
            .kernels = "none",
            .doublings = engine_.settings_.doublings};
  }

  absl::StatusOr<std::vector<Evaluation>> Evaluate(const Request& request) override {
    SP_RETURN_IF_ERROR(ValidateRequest(request));
    SP_RETURN_IF_ERROR(BeginBatch(request));
    engine_.settings_.clock->SleepFor(engine_.settings_.nonce_time * std::ssize(request.nonces));
    SP_RETURN_IF_ERROR(CheckCancelled(request.cancelled));
    std::vector<Evaluation> results;
    if (real_) {
      SP_ASSIGN_OR_RETURN(results, real_->Evaluate(request));
    } else {
      for (const int64_t nonce : request.nonces) {
        results.emplace_back().distance = FakeDistance(spec_, request.public_key, nonce);
      }
    }
    const std::lock_guard lock(engine_.mutex_);
    for (Evaluation& result : results) {
      SP_RETURN_IF_ERROR(Spoil(result.distance));
      ++engine_.counts_.nonces;
    }
    return results;
  }

  absl::Status CheckWeights() override {
    const std::lock_guard lock(engine_.mutex_);
    ++engine_.counts_.weight_checks;
    if (engine_.ActiveFault() == Fault::kDies) return Dead();
    return IsRotten() ? absl::DataLossError("the weights' checksum has changed") : absl::OkStatus();
  }

  static absl::Status Dead() { return absl::InternalError("the device has fallen off the bus"); }

 private:
  absl::Status BeginBatch(const Request& request) {
    std::unique_lock lock(engine_.mutex_);
    Counts& counts = engine_.counts_;
    const int64_t number = ++counts.batches;
    counts.largest_batch = std::max<int64_t>(counts.largest_batch, std::ssize(request.nonces));
    absl::Status status;
    ++counts.waiting;
    while (status.ok() && number > engine_.last_free_batch_ &&
           spec_.shape != engine_.settings_.never_paused) {
      engine_.resumed_.wait_for(lock, std::chrono::milliseconds(5));
      // The caller's check may take a lock that is held while counts() is called.
      lock.unlock();
      status = CheckCancelled(request.cancelled);
      lock.lock();
    }
    --counts.waiting;
    return status;
  }

  bool IsRotten() const {
    return engine_.ActiveFault() == Fault::kRottenWeights && number_ <= engine_.rotten_loads_;
  }

  absl::Status Spoil(double& distance) const {
    const Fault fault = engine_.ActiveFault();
    if (fault == Fault::kDies) return Dead();
    const bool rare = fault == Fault::kRareWrongBit && engine_.counts_.nonces % 1000 == 999;
    if (rare || fault == Fault::kWrongBits || fault == Fault::kOneWrongBit || IsRotten()) {
      distance = std::nextafter(distance, 0);
    }
    if (fault == Fault::kOneWrongBit) engine_.fault_ = Fault::kNone;
    if (fault == Fault::kFalseProofs) distance /= 2;
    if (fault == Fault::kNan) distance = std::nan("");
    return absl::OkStatus();
  }

  const FakeEngine& engine_;
  ModelSpec spec_;
  int64_t batch_size_;
  std::unique_ptr<Model> real_;
  int64_t number_;
};

std::shared_ptr<FakeEngine> FakeEngine::Make(Settings settings) {
  return std::make_shared<FakeEngine>(std::move(settings));
}

void FakeEngine::SetFault(Fault fault, int64_t after_nonces) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  fault_from_nonce_ = counts_.nonces + after_nonces;
  rotten_loads_ = std::max<int64_t>(counts_.loads, 1);
}

Fault FakeEngine::ActiveFault() const {
  return counts_.nonces >= fault_from_nonce_ ? fault_ : Fault::kNone;
}

void FakeEngine::Pause(int64_t after_batches) {
  const std::lock_guard lock(mutex_);
  last_free_batch_ = counts_.batches + after_batches;
}

void FakeEngine::Resume() {
  const std::lock_guard lock(mutex_);
  last_free_batch_ = INT64_MAX;
  resumed_.notify_all();
}

FakeEngine::Counts FakeEngine::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

EngineInfo FakeEngine::info() const {
  const DeviceId device = DeviceId::Parse(settings_.device).value();
  return {.name = settings_.name,
          .device = device,
          .hardware = "none",
          .traits = {.exact = settings_.exact, .speed = settings_.speed}};
}

absl::Status FakeEngine::CheckLoad(const ModelSpec& spec, const LoadOptions& options) const {
  return settings_.real ? settings_.real->CheckLoad(spec, options) : ValidateLoad(spec, options);
}

absl::StatusOr<std::unique_ptr<Model>> FakeEngine::Load(const ModelSpec& spec,
                                                        const LoadOptions& options) const {
  SP_RETURN_IF_ERROR(CheckLoad(spec, options));
  settings_.clock->SleepFor(settings_.load_time);
  SP_RETURN_IF_ERROR(CheckCancelled(options.cancelled));
  std::unique_ptr<Model> real;
  if (settings_.real) {
    SP_ASSIGN_OR_RETURN(real, settings_.real->Load(spec, options));
  }
  const std::lock_guard lock(mutex_);
  if (ActiveFault() == Fault::kDies) return FakeModel::Dead();
  if (ActiveFault() == Fault::kOutOfMemory || counts_.models >= settings_.most_models) {
    return absl::ResourceExhaustedError("the device is out of memory");
  }
  const int64_t batch_size = options.batch_size > 0 ? options.batch_size : settings_.batch_size;
  return std::make_unique<FakeModel>(*this, spec, batch_size, std::move(real));
}

}  // namespace spherepow::testing
