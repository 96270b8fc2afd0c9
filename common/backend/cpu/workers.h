// The threads that share one piece of work on the host.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "common/base/cancellation.h"
#include "common/base/mutex.h"

namespace spherepow::cpu {

// Only one thread at a time may use a Workers object. The calling thread is worker 0, and must hold
// its own ScopedFloatEnvironment.
class Workers {
 public:
  using Task = absl::FunctionRef<void(int64_t index, int worker)>;

  // The constructor starts count − 1 threads, or fewer if the system refuses more.
  explicit Workers(int count);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int count() const { return static_cast<int>(threads_.size()) + 1; }

  // Run calls `task` once for each index from 0 to `tasks` − 1, and rethrows any exception that a
  // task threw. `nanoseconds` is the rough cost of all the tasks together. If that cost is too
  // small to be worth waking a thread, the caller's thread does all the work. The caller's thread
  // polls `cancelled` between its tasks.
  absl::Status Run(int64_t tasks, int64_t nanoseconds, const CancelCheck& cancelled, Task task);

 private:
  struct Job {
    int64_t tasks;
    Task task;
    std::atomic<int64_t> next = 0;
    std::exception_ptr failure = nullptr;  // mutex_ guards it.
  };

  void Serve(int worker);
  // Work returns whether the job was cancelled.
  bool Work(Job& job, int worker, const CancelCheck& cancelled);

  Mutex mutex_;
  CondVar posted_;
  CondVar finished_;
  Job* job_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  // These two counts change only under mutex_. They are atomic so that a thread can spin before it
  // sleeps.
  std::atomic<uint64_t> posts_ = 0;
  std::atomic<int> helping_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace spherepow::cpu
