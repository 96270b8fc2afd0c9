// These functions run the proof of memory on the CPU (docs/memory.md). The proof consists of walks,
// which are series of random reads from a data set. A Path is the code for one instruction set.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/memory/cpu/path.h"
#include "common/memory/walker.h"

namespace spherepow::memory {

// UsablePaths returns the paths that this CPU can run, the fastest first. The last one is the
// portable path, which runs on any CPU.
std::vector<const Path*> UsablePaths();

// MakeCpuWalker returns a Walker that uses `threads` threads. 0 means one for each usable core.
std::unique_ptr<Walker> MakeCpuWalker(const Path& path, int threads);

// WalkWithoutDataSet returns the 64-bit result of one walk. It generates each item that the walk
// reads, so a checker can call it without holding the data set.
uint64_t WalkWithoutDataSet(const Path& path, const Key& data_key, int64_t items, const Key& key,
                            uint32_t nonce);

}  // namespace spherepow::memory
