// The epilogues, which turn a matrix product's integer sums into the product's results. All CUDA
// engines use them.
//
// An epilogue's Apply finishes one thread's part of a row. A row is cut into column groups of 32
// columns, and each group into four runs of eight. The thread works on kGroups adjacent groups,
// starting at the column RowPart::column. In each of these groups the thread handles one run, whose
// number (0 to 3) is RowPart::quarter. Apply's caller supplies the function sum(group, i), which
// returns sum number i (0 to 7) of that run. Groups past the product's last column are left out.
#pragma once

#include "common/engine/cuda/device_math.cuh"
#include "common/engine/cuda/kernels/product.h"

namespace spherepow::gpu {

struct RowPart {
  int row;
  int column;
  int quarter;
  FeedForwardScales scales;

  // RowPart::Of makes the RowPart for a thread of a warp that multiplies on tensor cores. `row` may
  // be past the product's last row.
  static __device__ RowPart Of(const Product& product, int row, int column) {
    return {row, column, static_cast<int>(threadIdx.x % 4),
            product.scales[min(row, product.rows - 1)]};
  }

  __device__ bool Has(const Product& product, int group) const {
    return column + group * kColumnGroup < product.columns;
  }
  __device__ uint4* Halves(const Product& product, int group) const {
    return reinterpret_cast<uint4*>(product.halves.Row(row) + column + quarter * kRun) + group * 4;
  }
};

struct QkvEpilogue {
  static constexpr int kGroupsAtOnce = 1;

  template <int kGroups, typename Sum>
  static __device__ __forceinline__ void Apply(const Product& product, const RowPart& part,
                                               Sum sum) {
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      Run run;
#pragma unroll
      for (int i = 0; i < kRun; ++i) run.at[i] = Project(sum(group, i), part.scales.gate);
      if (part.Has(product, group)) *part.Halves(product, group) = PackRunHalves(run);
    }
  }
};

// A ResidualEpilogue scales the sums, and adds them to the residual stream. kScale says which of
// the row's scales to use.
template <float FeedForwardScales::* kScale>
struct ResidualEpilogue {
  static constexpr int kGroupsAtOnce = 1;

  template <int kGroups, typename Sum>
  static __device__ __forceinline__ void Apply(const Product& product, const RowPart& part,
                                               Sum sum) {
    // All loads come first, since the compiler cannot move a load past a store.
    uint4 before[kGroups];
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      before[group] = part.Has(product, group) ? *part.Halves(product, group) : uint4{};
    }
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      Run run = UnpackRun(before[group]);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        run.at[i] = AddProduct(run.at[i], sum(group, i), part.scales.*kScale);
      }
      if (part.Has(product, group)) *part.Halves(product, group) = PackRunHalves(run);
    }
  }
};
using OutEpilogue = ResidualEpilogue<&FeedForwardScales::gate>;
using DownEpilogue = ResidualEpilogue<&FeedForwardScales::output>;

struct HiddenEpilogue {
  static constexpr int kGroupsAtOnce = 2;

  // Values returns one run of the hidden activation, ready for PackRunCodes. The sums for the
  // weight matrix w1 are in `group`, and those for w3 are in the next group.
  template <typename Sum>
  static __device__ __forceinline__ Run Values(const RowPart& part, int group, Sum sum) {
    Run run;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const float value =
          HiddenValue(sum(group, i), sum(group + 1, i), part.scales.gate, part.scales.code);
      run.at[i] = fmaxf(value, -kLargestCode);
    }
    return run;
  }

  // Column returns the column of the hidden activation at which the result of Values starts.
  static __device__ __forceinline__ int Column(const RowPart& part, int group) {
    return (part.column + group * kColumnGroup) / 2 + part.quarter * kRun;
  }

  template <int kGroups, typename Sum>
  static __device__ __forceinline__ void Apply(const Product& product, const RowPart& part,
                                               Sum sum) {
#pragma unroll
    for (int group = 0; group < kGroups; group += 2) {
      const Run run = Values(part, group, sum);
      const int column = Column(part, group);
      int8_t* const target = product.codes.data + product.codes.Offset(part.row, column);
      if (part.Has(product, group)) __stcs(reinterpret_cast<uint2*>(target), PackRunCodes(run));
    }
  }
};

}  // namespace spherepow::gpu
