// A Probe records how long a batch's kernels take, or shows the values at each stage of the forward
// pass. It does only what the request asks for, which may be nothing.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "common/backend/cuda/runtime.h"
#include "common/engine/cuda/layout.h"
#include "common/engine/engine.h"

namespace spherepow::gpu {

class Probe {
 public:
  // The request must outlive the probe.
  Probe(const Request& request, const Sizes& sizes, cudaStream_t stream)
      : request_(request), sizes_(sizes), stream_(stream) {}

  // Mark times the work that was queued since the previous mark, and records the time under the
  // name `kernel`. The first mark only starts the timing.
  absl::Status Mark(const char* kernel);
  // AddTimes waits for the last mark, and adds the times to the request's kernel_times.
  absl::Status AddTimes();

  // Each of these three functions waits for the stream, and then calls the request's observer with
  // the first nonce's values at one stage.
  absl::Status Show(int64_t layer, Stage stage, const HalfRows& values) const;
  absl::Status Show(int64_t layer, Stage stage, const CodeMatrix& codes) const;
  absl::Status ShowLogits(int64_t layer, const float* logits) const;

 private:
  const Request& request_;
  const Sizes sizes_;
  cudaStream_t stream_;
  std::vector<std::pair<const char*, Event>> marks_;
};

}  // namespace spherepow::gpu
