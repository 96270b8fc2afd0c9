// The stages of a forward pass (spec §7). Every exact engine can show its intermediate values at
// each stage, and all engines show them in the same layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace spherepow {

// The stages are listed in the order in which they are shown. Each is row-major with a row for each
// position, except the logits, which are one row.
enum class Stage {
  kInput,              // float16 [seq_len, dim], before the layers.
  kAttentionNorm,      // int8    [seq_len, dim]
  kQkv,                // float16 [seq_len, qkv_dim]: queries, keys, values, before the rotation.
  kAttention,          // float16 [seq_len, dim]
  kAttentionCodes,     // int8    [seq_len, dim]
  kAttentionResidual,  // float16 [seq_len, dim]
  kFeedForwardNorm,    // int8    [seq_len, dim]
  kHidden,             // int8    [seq_len, hidden_dim]
  kResidual,           // float16 [seq_len, dim]
  kLogits,             // float32 [1, vocab_size], after the layers.
};

// StageName returns a name such as "attention_norm".
std::string StageName(Stage stage);

// StageValueBytes returns the size of one of the stage's values.
int StageValueBytes(Stage stage);

// A StageObserver is called with each stage in turn. `layer` is 0 for kInput, and n_layers − 1 for
// kLogits. `values` are valid only during the call.
using StageObserver =
    std::function<void(int64_t layer, Stage stage, std::span<const std::byte> values)>;

}  // namespace spherepow
