// The steps of a batch that run on the host because they need float64: generating the inputs, and
// computing the distances (spec §3, §6.2).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/backend/cpu/workers.h"
#include "common/engine/engine.h"

namespace spherepow::opencl {

// One thread at a time may call a HostSteps. Its functions may throw std::bad_alloc.
class HostSteps {
 public:
  // Outputs holds what the device has computed for a batch.
  struct Outputs {
    std::span<const int64_t> nonces;
    std::vector<float> logits = {};
    // The final residual streams. The vector is empty unless the profile is sealed or the request
    // sets want_residual.
    std::vector<Half> residuals = {};
  };

  // The spec and the workers must outlive this object.
  HostSteps(const ModelSpec& spec, int64_t batch, cpu::Workers& workers);

  // MakeInputs generates an input for each nonce, and stores the inputs in order in the array that
  // inputs() returns. `nonces` must fit in one batch. If an earlier call left the right input in
  // the right place, that input is not generated again.
  absl::Status MakeInputs(const Request& request, std::span<const int64_t> nonces);
  std::span<const Half> inputs() const { return inputs_; }

  // AddResults appends a result for each nonce.
  absl::Status AddResults(const Request& request, const Outputs& outputs,
                          std::span<const double> target, std::vector<Evaluation>& results);

 private:
  const ModelSpec& spec_;
  const int64_t input_size_;
  cpu::Workers& workers_;
  std::vector<Half> inputs_;
  // The public key and the nonces whose inputs are in inputs_.
  std::string public_key_;
  std::vector<std::optional<int64_t>> nonces_;
};

}  // namespace spherepow::opencl
