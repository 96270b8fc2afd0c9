// The interface between the `torch` engine and the shared library that holds its libtorch code.
// The interface has only plain types, so the engine and the library may be built with different
// compilers, and the library may use any version of libtorch.
#pragma once

#include <cstdint>

namespace spherepow::torch_plugin {

// The library exports only one symbol, which has this name. The symbol is an `Api` (see below).
// Change the name whenever the interface changes.
inline constexpr char kApiSymbol[] = "spherepow_torch_api_v1";

// A device is given as a GPU's ordinal, or as kCpu.
inline constexpr int32_t kCpu = -1;

enum class Code : int32_t { kOk, kUnavailable, kOutOfMemory, kCancelled, kFailed };

struct Outcome {
  Code code = Code::kOk;
  char message[500] = {};
};

struct DeviceFacts {
  char library[40];  // The library's name, such as "libtorch 2.10.0".
  int64_t gpu_bytes;
};

// LayerStarts says where each row-major tensor starts in Description::values.
struct LayerStarts {
  int64_t attention_norm, wq, wk, wv, wo, ffn_norm, w1, w3, w2;
};

struct Description {
  int32_t device;
  int32_t threads;
  bool all_float32;
  bool use_scaled_rope;
  int64_t dim, n_layers, n_heads, n_kv_heads, hidden_dim, vocab_size, seq_len;
  double norm_eps, rope_theta;
  const uint16_t* values;  // The float16 weights. `load` copies this array and `layers`.
  int64_t value_count;     // The count is a multiple of 4.
  const LayerStarts* layers;
  int64_t norm, output;
};

struct Batch {
  int64_t count;
  const uint16_t* inputs;  // Float16 [count, seq_len, dim].
  float* logits;           // [count, vocab_size]
  uint16_t* residuals;     // The final residual streams, laid out like `inputs`. It may be null.
  bool (*cancelled)(const void* context);
  const void* context;
};

// The steps of the forward pass. The steps kWo and kW2 each return a matrix product, without adding
// it to the residual stream.
enum class Step : int32_t {
  kAttentionNorm,
  kQkv,
  kAttention,
  kWo,
  kFeedForwardNorm,
  kHidden,
  kW2,
  kLogits
};

// The input and the output of a step are row-major, with a row for each position.
struct StepRows {
  const float* input;
  int64_t input_width;
  float* output;
  int64_t output_width;
};

class Network;

// No function of the Api throws. A Network is a loaded model, and only one thread at a time may use
// it.
struct Api {
  Outcome (*probe)(int32_t device, DeviceFacts* facts);
  Outcome (*load)(const Description* description, Network** network);
  Outcome (*run)(Network* network, const Batch* batch);
  Outcome (*run_step)(Network* network, int64_t layer, Step step, const StepRows* rows);
  Outcome (*checksum)(Network* network, int64_t* sum);
  void (*unload)(Network* network);
};

}  // namespace spherepow::torch_plugin
