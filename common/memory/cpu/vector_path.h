// VectorPath implements the functions of a Path (path.h) for SIMD vectors of any width.
//
// `Isa` describes an instruction set. It provides the type `Vector`, a vector of 32-bit words. It
// also provides a function `Rotate`, as ShiftRotation in chacha.h does. Declare each Isa in an
// unnamed namespace. Otherwise the linker could use the Isa's code, such as AVX-512 code, in parts
// of the program that must run on any CPU.
#pragma once

#include <cstdint>
#include <cstring>

#include "common/memory/chacha.h"
#include "common/memory/cpu/path.h"

namespace spherepow::memory {

template <typename Isa>
class VectorPath {
 public:
  static constexpr Path Named(const char* name) { return {name, Make, Step, Finish, Stream}; }

 private:
  using Vector = Isa::Vector;
  static constexpr int kWidth = sizeof(Vector) / sizeof(uint32_t);

  static Vector Load(const uint32_t* place) {
    Vector words;
    std::memcpy(&words, place, sizeof words);
    return words;
  }
  static void Store(Vector words, uint32_t* place) { std::memcpy(place, &words, sizeof words); }

  static void Make(const Key& key, uint32_t number, uint32_t domain, int double_rounds,
                   Rows& blocks) {
    for (int first = 0; first < kLanes; first += kWidth) {
      Vector lanes = {};
      for (int i = 0; i < kWidth; ++i) lanes[i] = first + i;
      Vector x[kWords];
      SetBlock(key, number, lanes, domain, x);
      Stir<Isa>(x, double_rounds);
      for (int w = 0; w < kWords; ++w) Store(x[w], &blocks.words[w][first]);
    }
  }

  static void Step(const Rows& item, const Rows* wanted, Rows& state) {
    // Row 0 holds word 0 of every lane (see path.h), row 1 holds word 1, and so on. The step ends
    // by rotating each row: row 1 by one lane, row 2 by two lanes, and so on. Each row of `mixed`
    // repeats its first lanes at its end, so that the rotation is a plain copy from an offset.
    alignas(64) uint32_t mixed[kWords][kLanes + kWords];
    for (int first = 0; first < kLanes; first += kWidth) {
      Vector x[kWords];
#pragma GCC unroll 16
      for (int w = 0; w < kWords; ++w) {
        x[w] = Load(&state.words[w][first]) ^ Load(&item.words[w][first]);
        // Each pass of the outer loop prefetches kWidth of the 32 cache lines of `wanted`.
        if (w < kWidth)
          __builtin_prefetch(reinterpret_cast<const char*>(wanted) + int64_t{64} * (first + w), 0,
                             2);
      }
      DoubleRound<Isa>(x);
#pragma GCC unroll 16
      for (int w = 0; w < kWords; ++w) {
        Store(x[w], &mixed[w][first]);
        if (first < w) Store(x[w], &mixed[w][kLanes + first]);
      }
    }
    for (int w = 0; w < kWords; ++w) {
      for (int first = 0; first < kLanes; first += kWidth) {
        Store(Load(&mixed[w][first + w]), &state.words[w][first]);
      }
    }
  }

  static void Finish(Rows& state) {
    for (int first = 0; first < kLanes; first += kWidth) {
      Vector x[kWords];
      for (int w = 0; w < kWords; ++w) x[w] = Load(&state.words[w][first]);
      Stir<Isa>(x, kWalkDoubleRounds);
      for (int w = 0; w < kWords; ++w) Store(x[w], &state.words[w][first]);
    }
  }

  static uint32_t Stream(const Rows* items, int64_t count) {
    Vector folds = {};
    for (int64_t i = 0; i < count; ++i) {
      for (const auto& row : items[i].words) {
        for (int first = 0; first < kLanes; first += kWidth) folds ^= Load(&row[first]);
      }
    }
    uint32_t fold = 0;
    for (int i = 0; i < kWidth; ++i) fold ^= folds[i];
    return fold;
  }
};

}  // namespace spherepow::memory
