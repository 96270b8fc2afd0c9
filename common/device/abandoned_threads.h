// The thread of a hung GPU can never be joined, so its owner leaves it behind.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace spherepow {

inline std::atomic<bool> any_thread_abandoned = false;

inline void NoteAbandonedThread() { any_thread_abandoned = true; }

// For the end of main. The CUDA runtime's destructors would wait for such a thread, so if there is
// one, this ends the process at once. Otherwise it returns `exit_status`.
inline int ExitIfThreadAbandoned(int exit_status) {
  if (!any_thread_abandoned) return exit_status;
  std::fflush(nullptr);
  std::_Exit(exit_status);
}

}  // namespace spherepow
