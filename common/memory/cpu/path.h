// A Path holds the CPU code of the proof of memory for one instruction set, such as AVX2.
//
// The proof consists of walks (docs/memory.md §4). In each step, a walk reads one item of a data
// set and mixes it into the walk's state. An item and a state each have 32 lanes of 16 words.
#pragma once

#include <cstdint>

#include "common/memory/walk.h"

namespace spherepow::memory {

// A Rows holds an item or a state. Row 0 has word 0 of every lane, row 1 has word 1 of every lane,
// and so on. So one vector load reads the same word of several lanes.
struct alignas(64) Rows {
  uint32_t words[kWords][kLanes];
};
static_assert(sizeof(Rows) == kItemBytes);

struct Path {
  const char* name;
  // `make` generates all lanes of an item, or of a walk's first state (docs/memory.md §2).
  void (*make)(const Key& key, uint32_t number, uint32_t domain, int double_rounds, Rows& blocks);
  // `step` mixes `item` into `state`, and then exchanges words between the lanes. It also
  // prefetches `wanted`, an item that will be needed soon, into the cache.
  void (*step)(const Rows& item, const Rows* wanted, Rows& state);
  // `finish` runs the final mixing rounds on a state, after the walk's last step.
  void (*finish)(Rows& state);
  // `stream` returns the XOR of all words of `count` items.
  uint32_t (*stream)(const Rows* items, int64_t count);
};

// kAvx512Path and kAvx2Path exist only on x86-64.
extern const Path kAvx512Path, kAvx2Path, kPortablePath;

}  // namespace spherepow::memory
