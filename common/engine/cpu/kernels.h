// The steps of the forward pass as one CPU path computes them. A path is the code for one
// instruction set.
//
// Activations have one row for each position, and a row's columns are called channels. The rows are
// held in panels. A panel stores `lanes` rows side by side, so that one vector register holds the
// same channel of all those rows, one row in each lane.
//
// A panel of float16 values is an array [channel][lane]. A panel of codes is an array [channel /
// 4][lane] of Quads, each of which holds four codes. Dot-product instructions take this layout. It
// lets the weights stay row-major, as they are in the pool. Also, since each row stays in its own
// lane, different lanes never have to be added together. Some paths hold the codes with 128 added:
// see Kernels::code_mask.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/arithmetic/half.h"
#include "common/arithmetic/scalar.h"

namespace spherepow::cpu {

// A Quad holds the codes of four neighbouring channels, the first in the low byte.
using Quad = int32_t;

// Rows of codes are padded with zeros to a multiple of this many codes. A kernel may also read past
// the end of a row of weights, up to the next such multiple.
inline constexpr int64_t kDepthUnit = 64;
// A product has one output for each row of weights. The number of outputs is padded to a multiple
// of this number.
inline constexpr int64_t kOutputUnit = 32;
// This number is a multiple of every path's `lanes`.
inline constexpr int64_t kMostLanes = 16;

// A ProductBlock describes the exact products of some panels with some rows of weights, over a
// range of channels.
struct ProductBlock {
  const Quad* codes;    // The start of the first panel. Codes are in −127..127.
  int64_t panel_quads;  // How many quads lie from one panel of `codes` to the next.
  int64_t panels;
  // For each output, a pointer to its row of weights. The rows need not be aligned. Weights are in
  // −127..127.
  const int8_t* const* weights;
  int64_t outputs;        // The count is a multiple of kOutputUnit.
  int64_t first_channel;  // Both `first_channel` and `channels` are multiples of kDepthUnit.
  int64_t channels;
  int32_t* sums;  // The result, [panel][output][lane], aligned to 64 bytes.
};

// NormScales says where a norm stores a panel's scales, one for each lane (spec §5.1, §5.5).
struct NormScales {
  float* product;
  float* hidden_code;
  float* hidden_output;
};

// A HeadBlock describes one query head of one nonce (spec §5.3).
struct HeadBlock {
  const Half* qkv;  // All panels of queries, keys and values. Each has qkv_dim channels.
  Half* result;     // All panels of the result. Each has `dim` channels.
  int64_t qkv_dim;
  int64_t dim;
  int64_t head_dim;
  int64_t first_row;
  int64_t seq_len;
  int64_t query_channel;
  int64_t key_channel;
  int64_t value_channel;
  // The rotation table, as [head_dim][RoundUp(seq_len, kMostLanes)]. Each pair of channels has a
  // row of cosines and then a row of sines.
  const float* rotation;
  float head_factor;
  std::byte* scratch;  // Room for HeadScratchBytes, aligned to 64 bytes.
};

SP_HOST_DEVICE constexpr int64_t HeadScratchBytes(int64_t seq_len, int64_t head_dim) {
  const int64_t positions = RoundUp(seq_len, kMostLanes);
  const int64_t channels = RoundUp(head_dim, 4);
  return 6 * positions * channels + 4 * kMostLanes * (positions + channels / 4);
}

// Elementwise applies the functions of scalar.h and half.h to arrays of any length `n`. It runs the
// same vector code that the forward pass uses.
struct Elementwise {
  void (*to_half)(const float* values, int64_t n, Half* results);
  void (*to_float)(const Half* values, int64_t n, float* results);
  void (*to_code)(const float* values, int64_t n, int8_t* results);
  void (*weight_code)(const Half* values, int64_t n, int8_t* results);
  void (*saturate)(const float* values, int64_t n, float* results);
  void (*sigmoid)(const float* values, int64_t n, float* results);
  void (*softmax_curve)(const float* values, int64_t n, float* results);
  void (*inverse_scale)(const float* values, int64_t n, float* results);
  void (*scale)(const float* values, int64_t n, float* results);
  void (*root_mean_square)(const float* sums, float dim, float eps, int64_t n, float* results);
  void (*softmax_weight)(const int32_t* gaps, const float* scales, int64_t n, float* results);
  void (*add_product)(const float* residuals, const int32_t* products, const float* scales,
                      int64_t n, float* results);
  void (*hidden_value)(const int32_t* gates, const int32_t* ups, const float* gate_scales,
                       const float* code_scales, int64_t n, float* results);
  void (*rotate)(const Pair* pairs, const Pair* turns, int64_t n, Pair* results);
};

// Kernels is the table of one path's functions. The functions are thread-safe. The calling thread
// must have a ScopedFloatEnvironment. The functions from `norm` to `logits` each work on one panel
// of `width` channels.
struct Kernels {
  const char* name;
  int64_t lanes;
  // Each quad in a panel is xored with this mask. The mask is 0 for most paths. On a path whose
  // instructions need unsigned codes, the xor adds 128 to each code.
  Quad code_mask;
  // How many rows of activations are multiplied in one pass over the weights. The number is a
  // multiple of kMostLanes that suits the path's caches. It changes the speed, but never the
  // results.
  int64_t block_rows;
  void (*multiply)(const ProductBlock& block);
  void (*attend)(const HeadBlock& head);
  // `norm` normalises the residual and turns it into codes (spec §5.1).
  void (*norm)(const Half* residual, const Half* gain, int64_t width, float eps, Quad* codes,
               const NormScales& scales);
  // `project` turns sums into queries, keys and values (spec §5.2).
  void (*project)(const int32_t* sums, int64_t width, const float* scales, Half* values);
  // `quantise` turns attention's result into codes (spec §5.4).
  void (*quantise)(const Half* values, int64_t width, Quad* codes, float* scales);
  // `add_products` adds products to the residual (spec §5.4, §5.6). `sums` holds `parts` panels of
  // partial sums, which lie `part_stride` apart. Adding those panels together gives the products.
  void (*add_products)(const int32_t* sums, int64_t parts, int64_t part_stride, int64_t width,
                       const float* scales, Half* residual);
  // `hidden` turns the sums of the products with w1 (`gates`) and w3 (`ups`) into hidden codes
  // (spec §5.5).
  void (*hidden)(const int32_t* gates, const int32_t* ups, int64_t width, const float* gate_scales,
                 const float* code_scales, Quad* codes);
  // `logits` computes one panel of logits (spec §6.1). `output` is a panel of the output head's
  // rows. `x` is one row of the residual, already multiplied by the final norm's gain.
  void (*logits)(const Half* output, const float* x, int64_t width, float root_mean_square,
                 float* logits);
  Elementwise elementwise;
};

}  // namespace spherepow::cpu
