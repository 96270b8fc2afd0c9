// A way to start a thread that reports failure as a status, and not as an exception.
#pragma once

#include <exception>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace spherepow {

// StartThread runs `function` on a new thread. It returns ResourceExhausted if there are too many
// threads, or no memory for a stack.
template <typename Function>
absl::StatusOr<std::thread> StartThread(Function&& function) try {
  return std::thread(std::forward<Function>(function));
} catch (const std::exception& error) {
  return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
}

}  // namespace spherepow
