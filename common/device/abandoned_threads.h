// A thread that waits for a hung GPU can never be joined, so the program abandons that thread.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace spherepow {

inline std::atomic<bool> any_thread_abandoned = false;

inline void NoteAbandonedThread() { any_thread_abandoned = true; }

// Call ExitIfThreadAbandoned at the end of main. Usually it just returns `exit_status`. If a thread
// was abandoned, the function ends the process at once, because the CUDA runtime's destructors
// would wait for that thread.
inline int ExitIfThreadAbandoned(int exit_status) {
  if (!any_thread_abandoned) return exit_status;
  std::fflush(nullptr);
  std::_Exit(exit_status);
}

}  // namespace spherepow
