// Lets a command wind its work down on SIGINT or SIGTERM.
#pragma once

#include <atomic>
#include <csignal>

namespace spherepow::cli {

inline std::atomic<bool> interrupted = false;

// The first signal sets `interrupted`. The second ends the process.
inline void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace spherepow::cli
