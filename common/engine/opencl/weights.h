// The constant data that a model holds on its device: the pool's codes, the gains, the output head
// and the rotation (spec §4). The host generates this data, since the random numbers are computed
// in float64.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "common/backend/cpu/workers.h"
#include "common/backend/opencl/queue.h"
#include "common/engine/engine.h"
#include "common/protocol/tensors.h"

namespace spherepow::opencl {

// Data that is too large for one buffer is split into parts. A Part holds `count` elements (codes
// or rows), beginning at index `first`.
struct Part {
  int64_t first;
  int64_t count;
  Buffer buffer;
};

class Weights {
 public:
  // The constructor only works out the buffers' sizes. `spec` must be valid.
  Weights(ModelSpec spec, int64_t buffer_limit);

  // The caller must allocate these buffers before it calls Generate.
  std::vector<Buffer*> buffers();

  // Generate fills the buffers. It may throw std::bad_alloc.
  absl::Status Generate(Queue& queue, const Program& steps, cpu::Workers& workers,
                        const CancelCheck& cancelled);

  // Check reads all the data again. It returns DataLoss if any 64-bit word has changed since
  // Generate.
  absl::Status Check(Queue& queue, const Program& steps);

  const LayerTensors& layer(int64_t l) const { return tensors_.layers[l]; }
  // The parts of the pool's codes. Each part's buffer ends with one spare 32-bit word, because a
  // kernel may read a word past the last code.
  const std::vector<Part>& pool() const { return pool_; }
  // The parts of the output head's rows, laid out in the order in which the `Logits` kernel reads
  // them.
  const std::vector<Part>& head() const { return head_; }
  // The gains are rows of `dim` values. The final norm's row comes first, and then two rows for
  // each layer.
  const Buffer& gains() const { return gains_; }
  const Buffer& rotation() const { return rotation_; }
  // The target stays in the host's memory.
  const std::vector<double>& target() const { return target_; }

 private:
  class Window;

  absl::Status WritePool(int64_t start, std::span<const int8_t> codes, Queue& queue) const;
  absl::Status WriteHead(const Window& head, Queue& queue) const;
  absl::StatusOr<std::vector<uint64_t>> Checksum(Queue& queue, const Program& steps);

  const ModelSpec spec_;
  std::vector<Part> pool_;
  std::vector<Part> head_;
  Buffer gains_;
  Buffer rotation_;
  Buffer sums_;
  ModelTensors tensors_ = {};
  std::vector<double> target_;
  std::vector<uint64_t> checksum_;
};

}  // namespace spherepow::opencl
