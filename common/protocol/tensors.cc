#include "common/protocol/tensors.h"

#include "absl/strings/str_cat.h"
#include "common/protocol/sha256.h"

namespace spherepow {

Tensor LocateTensor(const std::string& block_hash, const std::string& name, int64_t rows,
                    int64_t columns, int64_t pool_size) {
  const Digest digest = Sha256(absl::StrCat(block_hash, "_", name));
  int64_t h = 0;
  for (int i = 0; i < 4; ++i) h = h << 8 | digest[i];
  const int64_t size = rows * columns;
  return {rows, columns, pool_size, h % (size > pool_size ? size : pool_size - size + 1)};
}

ModelTensors LocateTensors(const std::string& block_hash, const Shape& shape) {
  const int64_t dim = shape.dim;
  const int64_t hidden = shape.hidden_dim();
  const int64_t pool_size = shape.pool_size();
  const auto locate = [&](const std::string& name, int64_t rows, int64_t columns) {
    return LocateTensor(block_hash, name + ".weight", rows, columns, pool_size);
  };
  ModelTensors tensors{.layers = {},
                       .norm = locate("norm", 1, dim),
                       .output = locate("output", shape.vocab_size, dim)};
  for (int64_t l = 0; l < shape.n_layers; ++l) {
    const std::string layer = absl::StrCat("layers.", l, ".");
    tensors.layers.push_back({.attention_norm = locate(layer + "attention_norm", 1, dim),
                              .wq = locate(layer + "attention.wq", dim, dim),
                              .wk = locate(layer + "attention.wk", shape.kv_dim(), dim),
                              .wv = locate(layer + "attention.wv", shape.kv_dim(), dim),
                              .wo = locate(layer + "attention.wo", dim, dim),
                              .ffn_norm = locate(layer + "ffn_norm", 1, dim),
                              .w1 = locate(layer + "feed_forward.w1", hidden, dim),
                              .w3 = locate(layer + "feed_forward.w3", hidden, dim),
                              .w2 = locate(layer + "feed_forward.w2", dim, hidden)});
  }
  return tensors;
}

}  // namespace spherepow
