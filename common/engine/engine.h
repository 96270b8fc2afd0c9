// The one interface to every engine: nonces in, distances out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/arithmetic/half.h"
#include "common/backend/device_id.h"
#include "common/backend/kernel_times.h"
#include "common/base/cancellation.h"
#include "common/engine/stage.h"
#include "common/protocol/round.h"
#include "common/protocol/shape.h"

namespace spherepow {

// A ModelSpec holds everything that decides a model's weights and its results.
struct ModelSpec {
  std::string block_hash;
  Shape shape;
  Profile profile = Profile::kGonka;
  // If true, every norm's gain is 1, as under `sealed`. Checks of an engine set this flag, because
  // otherwise the layers would barely affect the result.
  bool unit_gains = false;
  // This is empty except in tests. If it is not empty, an exact engine fills the whole pool with
  // repeats of these codes, in place of the real weights' codes. Tests use it to reach sums that no
  // block hash would give.
  std::vector<int8_t> planted_codes = {};

  static ModelSpec ForRound(const Round& round) {
    return {.block_hash = round.block_hash, .shape = round.shape, .profile = round.profile};
  }
  bool has_unit_gains() const { return unit_gains || profile == Profile::kSealed; }

  // PlantCodes overwrites `codes` with the planted codes, if there are any. `codes` is the part of
  // the pool that begins at place `start`.
  void PlantCodes(int64_t start, std::span<int8_t> codes) const {
    if (planted_codes.empty()) return;
    for (int8_t& code : codes) code = planted_codes[start++ % planted_codes.size()];
  }

  friend auto operator<=>(const ModelSpec&, const ModelSpec&) = default;
};

// A Knob is a setting that changes an engine's speed but never its results, such as a product's
// tile size.
struct Knob {
  std::string name;
  std::vector<std::string> values;  // The first value is the default.
};

// None of these options changes a bit of an exact engine's results.
struct LoadOptions {
  // How many nonces are computed together. 0 means the smallest batch with nearly the best rate.
  int64_t batch_size = 0;
  // The most bytes that the model may hold on its device. 0 means all that the device has.
  int64_t memory_limit = 0;
  // The knobs' values, by name. Knobs that are not listed keep their defaults.
  std::map<std::string, std::string> knobs = {};
  // Whether the engine may reserve memory for batches larger than the size that it chooses, if
  // larger batches are faster. See ModelInfo::doublings.
  bool long_search = false;
  CancelCheck cancelled = {};
};

struct Request {
  std::string public_key;
  // There may be any number of nonces, in any order, and with repeats.
  std::span<const int64_t> nonces;
  // The first nonces of the next request, if they are known and that request has the same public
  // key. An engine may prepare their inputs while it computes this request.
  std::span<const int64_t> upcoming = {};
  bool want_logits = false;
  bool want_residual = false;
  // If an observer is set, it is shown every stage of every layer, for all positions. The request
  // must then have one nonce, and the engine must be exact.
  StageObserver observer = {};
  // If this pointer is not null, the engine adds each kernel's time to *kernel_times. Measuring
  // slows the work.
  KernelTimes* kernel_times = nullptr;
  CancelCheck cancelled = {};

  // Whether the last layer must run for every position. Usually only the last position is needed,
  // because the logits come from that position alone.
  bool needs_all_positions(Profile profile) const {
    return profile == Profile::kSealed || want_residual || observer != nullptr;
  }
};

struct Evaluation {
  double distance = 0;
  // With want_logits, this has the vocab_size logits, before the permutation.
  std::vector<float> logits;
  // With want_residual, this has the final residual stream, seq_len × dim.
  std::vector<Half> residual;
};

struct ModelInfo {
  int64_t batch_size = 1;    // Requests of this size, or its multiples, get nearly the best rate.
  int64_t memory_bytes = 0;  // The most memory that the model holds on the device.
  std::string kernels;       // A description for people of the code that computes this shape.
  bool fused = false;        // Whether the products and attention run in fused kernels.
  // How many times a long search should double its batch. Each doubling raises the rate by less
  // than 1%, and doubles the wait for a result.
  int doublings = 0;

  int64_t largest_batch_size() const { return batch_size << doublings; }
};

// A Model is loaded on one device, and destroying it frees all its memory. One thread at a time may
// call a model, though it need not always be the same thread. Different models may be called at
// once.
class Model {
 public:
  virtual ~Model() = default;

  virtual ModelInfo info() const = 0;

  // Evaluate returns one result for each nonce, in order. After Cancelled, the model can be used
  // again. A fault of the device gives Internal, and leaves the model unfit for use.
  virtual absl::StatusOr<std::vector<Evaluation>> Evaluate(const Request& request) = 0;

  // CheckWeights reads all weights again, and returns DataLoss if their checksum has changed since
  // loading.
  virtual absl::Status CheckWeights() = 0;
};

// Speed says how fast an engine is, by orders of magnitude. It decides how much work a check may
// give the engine.
enum class Speed {
  kScalar,     // A mainnet nonce takes an hour.
  kProcessor,  // A mainnet nonce takes seconds.
  // A mainnet nonce takes a fraction of a second. Such an engine has kernels that only large shapes
  // use.
  kAccelerator,
};

// EngineTraits holds what code outside an engine's folder may know of the engine. Such code never
// tests an engine's name.
struct EngineTraits {
  bool exact = true;  // Whether the engine gives the bits of docs/arithmetic.md.
  Speed speed = Speed::kProcessor;
  // Whether `bench --products` can time the engine's matrix products.
  bool compares_products = false;
};

struct EngineInfo {
  std::string name;  // The name that --engine takes.
  DeviceId device;
  std::string hardware;  // The device's name, for people.
  EngineTraits traits = {};
  std::string defect = {};  // A fault of this machine that the engine has found and avoids.
  // A description for people of the kernels that Prepare has chosen, or will try first. It is empty
  // for an engine that makes no such choice.
  std::string kernels = {};

  std::string Describe() const { return kernels.empty() ? hardware : hardware + ", " + kernels; }
};

// An Engine is one way to run the forward pass on a device. It is thread-safe, and must outlive its
// models.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineInfo info() const = 0;

  // Prepare compiles the kernels that Load needs for these options, which can take minutes. Calling
  // it is optional, because Load compiles them if necessary. Call Prepare first if you want to time
  // Load without the compiling. After Prepare, info() may give more details.
  virtual absl::Status Prepare(const LoadOptions& /*options*/) const { return absl::OkStatus(); }

  // TestExtremeSums is part of the self-test. It multiplies codes that give the largest possible
  // sums, which no real model reaches. It returns DataLoss if a bit is wrong. An engine whose
  // hardware might round such a sum must override this function.
  virtual absl::Status TestExtremeSums() const { return absl::OkStatus(); }

  // CheckLoad tells quickly whether Load would refuse the model. It returns InvalidArgument for a
  // bad spec, or one that this engine cannot compute. It returns ResourceExhausted for a model that
  // does not fit in the device's memory or in the memory limit.
  virtual absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const = 0;

  // Knobs lists the settings that can be chosen for this shape on this device. Load refuses any
  // other name or value.
  virtual std::vector<Knob> Knobs(const ModelSpec& /*spec*/) const { return {}; }

  // Load generates the weights afresh, and returns the model. It fails as CheckLoad does, and also
  // with ResourceExhausted if the memory is in use just now.
  virtual absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                                      const LoadOptions& options) const = 0;
};

}  // namespace spherepow
