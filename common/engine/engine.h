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
  // If true, every norm's gain is 1, as under `sealed`. Code that tests an engine sets this flag,
  // because the usual `gonka` gains are so small that the layers barely affect the result.
  bool unit_gains = false;
  // Only tests set these codes, in order to reach sums that no block hash would give. If there are
  // any, an exact engine fills the whole pool with repeats of them, in place of the real weights'
  // codes.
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

// A Knob is a setting, such as a matrix product's tile size, that changes an engine's speed but
// never its results.
struct Knob {
  std::string name;
  std::vector<std::string> values;  // The first value is the default.
};

// An exact engine gives the same results, whatever these options are.
struct LoadOptions {
  // How many nonces are computed together. 0 means the smallest batch with nearly the best rate.
  int64_t batch_size = 0;
  // The most bytes that the model may hold on its device. 0 means all that the device has.
  int64_t memory_limit = 0;
  // The knobs' values, by name. Knobs that are not listed keep their defaults.
  std::map<std::string, std::string> knobs = {};
  // Set this flag for a long search, in which it can pay to let the batches grow. The engine may
  // then reserve memory for batches larger than its usual size. See ModelInfo::doublings.
  bool long_search = false;
  CancelCheck cancelled = {};
};

struct Request {
  std::string public_key;
  // There may be any number of nonces, in any order, and with repeats.
  std::span<const int64_t> nonces;
  // The caller may list the first nonces of its next request here, so that the engine can prepare
  // their inputs early. The next request must have the same public key as this one.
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
  std::string kernels;       // Human-readable text about the code that computes this shape.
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

  // Evaluate returns one result for each nonce, in order. If Evaluate returns the status Cancelled,
  // the model can still be used. If the device fails, Evaluate returns Internal, and the model must
  // not be used again.
  virtual absl::StatusOr<std::vector<Evaluation>> Evaluate(const Request& request) = 0;

  // CheckWeights reads all weights again, and returns DataLoss if their checksum has changed since
  // loading.
  virtual absl::Status CheckWeights() = 0;
};

// Speed says roughly how fast an engine is. Code that tests an engine uses the speed to decide how
// much work to give the engine.
enum class Speed {
  kScalar,     // A mainnet nonce takes an hour.
  kProcessor,  // A mainnet nonce takes seconds.
  // A mainnet nonce takes a fraction of a second. Such an engine runs some of its kernels only for
  // large shapes, so small shapes do not test all of it.
  kAccelerator,
};

// EngineTraits holds what code outside an engine's folder may know of the engine. Such code decides
// what to do from these traits, and never from the engine's name.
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
  // Human-readable text about the kernels that Prepare has chosen, or will try first. The text is
  // empty for an engine that makes no such choice.
  std::string kernels = {};

  std::string Describe() const { return kernels.empty() ? hardware : hardware + ", " + kernels; }
};

// An Engine is one way to run the forward pass on a device. It is thread-safe, and must outlive its
// models.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineInfo info() const = 0;

  // Prepare compiles the kernels that Load needs for these options. Compiling can take minutes.
  // Calling Prepare is optional, because Load compiles the kernels if necessary. Call Prepare first
  // if you want to time Load without the compiling. After Prepare, info() may give more details.
  virtual absl::Status Prepare(const LoadOptions& /*options*/) const { return absl::OkStatus(); }

  // TestExtremeSums is part of the self-test. It multiplies codes that give the largest possible
  // sums, which no real model reaches. It returns DataLoss if a bit is wrong. An engine whose
  // hardware might round such a sum must override this function.
  virtual absl::Status TestExtremeSums() const { return absl::OkStatus(); }

  // CheckLoad tells quickly whether Load would refuse the model. It returns InvalidArgument if
  // `spec` is invalid, or if this engine cannot compute such a model. It returns ResourceExhausted
  // for a model that does not fit in the device's memory or in the memory limit.
  virtual absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const = 0;

  // Knobs lists the settings that can be chosen for this shape on this device. Load refuses any
  // other name or value.
  virtual std::vector<Knob> Knobs(const ModelSpec& /*spec*/) const { return {}; }

  // Load generates the weights afresh, and returns the model. Load can return any of CheckLoad's
  // errors. It also returns ResourceExhausted if too little of the device's memory is free just
  // now.
  virtual absl::StatusOr<std::unique_ptr<Model>> Load(const ModelSpec& spec,
                                                      const LoadOptions& options) const = 0;
};

}  // namespace spherepow
