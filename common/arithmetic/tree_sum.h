// The one order in which floating-point sums are taken (docs/arithmetic.md §2.8).
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace spherepow {

// A sum is first split into 256 partial sums, called lanes. Term number i is added to lane i mod
// 256. On a GPU, each thread of a warp holds eight neighbouring lanes.
inline constexpr int kTreeLanes = 256;

// FoldLanes adds the lanes in neighbouring pairs, and repeats that until one sum is left.
template <typename T>
T FoldLanes(std::array<T, kTreeLanes> lanes) {
  for (int width = kTreeLanes / 2; width >= 1; width /= 2) {
    for (int i = 0; i < width; ++i) lanes[i] = lanes[2 * i] + lanes[2 * i + 1];
  }
  return lanes[0];
}

// TreeDot returns the sum of a(i) · b(i) for i in 0..n−1.
template <typename T, typename A, typename B>
T TreeDot(int64_t n, const A& a, const B& b) {
  std::array<T, kTreeLanes> lanes{};
  for (int64_t i = 0; i < n; ++i) {
    T& lane = lanes[i % kTreeLanes];
    lane = std::fma(T{a(i)}, T{b(i)}, lane);
  }
  return FoldLanes(lanes);
}

}  // namespace spherepow
