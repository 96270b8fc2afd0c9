// Where each of the model's tensors lies in the weight pool (protocol §3).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/arithmetic/portable.h"
#include "common/protocol/shape.h"

namespace spherepow {

// A Tensor is a row-major matrix [rows, columns] of pool values. Usually it is a window: one
// contiguous range of the pool. The tensor of a norm's gains has one row.
struct Tensor {
  int64_t rows;
  int64_t columns;
  int64_t pool_size;
  // The index in the pool at which the window starts. If the tensor wraps (see below), `start` is
  // instead the number of places by which the tensor's values are rotated.
  int64_t start;

  SP_HOST_DEVICE int64_t size() const { return rows * columns; }
  // A tensor wraps if it is larger than the pool. Such a tensor is not a window, and is filled with
  // repeated copies of the pool.
  SP_HOST_DEVICE bool wraps() const { return size() > pool_size; }
  // PoolIndex returns the index in the pool of the tensor's value number `j`, counted row by row
  // from 0.
  SP_HOST_DEVICE int64_t PoolIndex(int64_t j) const {
    return wraps() ? (j + start) % size() % pool_size : start + j;
  }
};

struct LayerTensors {
  Tensor attention_norm, wq, wk, wv, wo;
  Tensor ffn_norm, w1, w3, w2;
};

struct ModelTensors {
  std::vector<LayerTensors> layers;
  Tensor norm;
  Tensor output;
};

// `name` is the tensor's name in the protocol, such as "layers.0.attention.wk.weight".
Tensor LocateTensor(const std::string& block_hash, const std::string& name, int64_t rows,
                    int64_t columns, int64_t pool_size);

// `shape` must be valid.
ModelTensors LocateTensors(const std::string& block_hash, const Shape& shape);

}  // namespace spherepow
