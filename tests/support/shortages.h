// These classes simulate a lack of memory or of threads. A shortage lasts until its object is
// destroyed.
#pragma once

#include <cstdint>

namespace spherepow::testing {

// A MemoryShortage makes one in every `period` allocations fail. The thread that created the
// MemoryShortage is not affected.
class MemoryShortage {
 public:
  explicit MemoryShortage(int64_t period);
  ~MemoryShortage();
  MemoryShortage(const MemoryShortage&) = delete;
  MemoryShortage& operator=(const MemoryShortage&) = delete;

  int64_t failures() const;
};

// A ThreadShortage makes every attempt to start a thread fail.
class ThreadShortage {
 public:
  ThreadShortage();
  ~ThreadShortage();
  ThreadShortage(const ThreadShortage&) = delete;
  ThreadShortage& operator=(const ThreadShortage&) = delete;
};

}  // namespace spherepow::testing
