// This is the reference code for the proof of memory, in plain loops that follow docs/memory.md §2
// to §4. It shares no code with the fast versions, which are tested against it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "common/memory/walk.h"

namespace spherepow::memory::reference {

using Block = std::array<uint32_t, kWords>;
using Item = std::array<Block, kLanes>;

Block Stir(const Block& block, int double_rounds);

// MakeItem generates the item at `index` of a data set.
Item MakeItem(const Key& data_key, uint32_t index);

// Walk does one walk, which is a series of random reads from a data set of `items` items, and
// returns its 64-bit result. `fetch` returns the item at an index.
uint64_t Walk(const std::function<Item(uint32_t index)>& fetch, int64_t items, const Key& key,
              uint32_t nonce);

}  // namespace spherepow::memory::reference
