// The device's share of a batch: from the inputs to the logits (spec §5, §6.1).
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "common/backend/opencl/queue.h"
#include "common/engine/engine.h"
#include "common/engine/opencl/layout.h"
#include "common/engine/opencl/variants.h"
#include "common/engine/opencl/weights.h"

namespace spherepow::opencl {

// Programs holds the kernels, compiled for one Variant (variants.h).
struct Programs {
  Program product;
  Program steps;
};

// A Workspace is the memory that a batch needs beside the weights.
struct Workspace {
  // The constructor only works out the buffers' sizes, and allocates nothing.
  Workspace(const Shape& shape, const Tile& tile, int64_t batch, int64_t buffer_limit);

  std::vector<Buffer*> buffers();

  // These buffers hold float16 values, with a row for each position of each nonce.
  Buffer residual, qkv, attention;
  // `codes` and `hidden` hold codes in panels, which are groups of rows (layout.h). `scales` holds
  // each row's scales.
  Buffer codes, hidden, scales;
  // A weight matrix may start at any byte of the pool, so a product reads an aligned copy, which is
  // in this buffer. A matrix that does not fit is copied some rows at a time. The copy is laid out
  // in panels or slabs (layout.h). Copying a matrix costs about as much as multiplying a hundred
  // rows by that matrix.
  Buffer staged;
  // These buffers are for kernels/attention.cl.
  Buffer queries, keys_and_values, largests;
  // These buffers hold float32 values, with a row for each nonce.
  Buffer last_rows, divisors, logits;
};

// A Forward runs one batch. All of its constructor's arguments must outlive it.
class Forward {
 public:
  Forward(const ModelSpec& spec, const Tile& tile, const Programs& programs, const Weights& weights,
          const Workspace& work, Queue& queue, const Request& request, int64_t nonces)
      : spec_(spec),
        shape_(spec.shape),
        tile_(tile),
        programs_(programs),
        weights_(weights),
        work_(work),
        queue_(queue),
        request_(request),
        nonces_(nonces) {}

  // Run queues the whole pass. The workspace's residual stream must hold the inputs. The last
  // kernels may still be running when Run returns.
  absl::Status Run();

 private:
  // Rows selects rows of a float16 buffer. Row number r, counted from 0, starts at index
  // `offset + r * stride`.
  struct Rows {
    int64_t count;
    int64_t offset;
    int64_t stride;
  };

  Rows AllRows() const { return {nonces_ * shape_.seq_len, 0, shape_.dim}; }
  Rows LastRows() const {
    return {nonces_, (shape_.seq_len - 1) * shape_.dim, shape_.seq_len * shape_.dim};
  }

  absl::Status RunLayer(int64_t l);
  // CodeRows turns rows into codes. `gain` is the index of a row of Weights::gains. If `gain` is
  // negative, no norm is applied.
  void CodeRows(const Buffer& values, const Rows& rows, int64_t gain);
  void Attend();
  void ComputeLogits();
  // Multiply queues one matrix product. `rows` says where in `results` the product's rows go.
  // Usually `matrices` holds one weight matrix, and the results are float16 values. If `epilogue`
  // is kHidden, `matrices` holds w1 and w3, and the results are codes. In that case, `rows.stride`
  // is measured in 32-bit words, which hold four codes each.
  void Multiply(const char* label, std::initializer_list<Tensor> matrices, Epilogue epilogue,
                const Buffer& results, const Rows& rows);
  void StageMatrix(const Tensor& matrix, int64_t first_row, int64_t count, int64_t first_panel,
                   int64_t panel_step);
  // Show passes the values of one stage of the forward pass to the request's observer, if there is
  // one. Each row has `columns` values.
  absl::Status Show(int64_t layer, Stage stage, const Buffer& buffer, int64_t columns);

  const ModelSpec& spec_;
  const Shape& shape_;
  const Tile& tile_;
  const Programs& programs_;
  const Weights& weights_;
  const Workspace& work_;
  Queue& queue_;
  const Request& request_;
  const int64_t nonces_;
};

}  // namespace spherepow::opencl
