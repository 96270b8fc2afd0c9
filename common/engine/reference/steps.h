// The steps of the forward pass as plain loops, written so that they are easy to compare with spec
// §5 and §6.1. Matrices are row-major, with a row for each position.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/arithmetic/half.h"
#include "common/arithmetic/scalar.h"
#include "common/protocol/shape.h"

namespace spherepow::reference {

// CodedRows holds rows of int8 codes, and one scale for each row. Multiplying a row by weights
// gives integer sums. The row's scale converts those sums to real numbers.
struct CodedRows {
  int64_t width = 0;
  std::vector<int8_t> codes;
  std::vector<float> product_scales;
};

// Multiply returns the exact dot product of each row of `codes` with each row of `weights` (spec
// §5). All rows are `width` long. The result has a row for each row of `codes`, and a column for
// each row of `weights`.
std::vector<int32_t> Multiply(std::span<const int8_t> codes, std::span<const int8_t> weights,
                              int64_t width);

// Norm normalises each row, and turns it into codes (spec §5.1).
CodedRows Norm(std::span<const Half> residual, std::span<const Half> gain, const Shape& shape);

// ProjectQkv computes the queries, keys and values (spec §5.2). `weights` are the rows of wq, wk
// and wv, in that order.
std::vector<Half> ProjectQkv(const CodedRows& x, std::span<const int8_t> weights);

// Attend computes attention (spec §5.3). `qkv` is [seq_len, qkv_dim], and the result is [seq_len,
// dim].
std::vector<Half> Attend(std::span<const Half> qkv, std::span<const Pair> rotation,
                         const Shape& shape);

// QuantiseRows turns each row into codes, without a norm (spec §5.4).
CodedRows QuantiseRows(std::span<const Half> values, int64_t width);

// AddProducts multiplies `x` by `weights`, and adds the result to `residual` (spec §5.4, §5.6).
void AddProducts(const CodedRows& x, std::span<const int8_t> weights, std::span<Half> residual);

// Hidden computes the hidden activation's codes (spec §5.5).
CodedRows Hidden(const CodedRows& x, std::span<const int8_t> w1, std::span<const int8_t> w3);

// Logits applies the final norm and the output head (spec §6.1). `row` is the last position's
// residual.
std::vector<float> Logits(std::span<const Half> row, std::span<const Half> gain,
                          std::span<const Half> output, const Shape& shape);

}  // namespace spherepow::reference
