// Queues of the gateway's tasks, such as verifying a stored Batch or posting a stored verdict. A
// task that keeps failing holds up only its own queue.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "gateway/context.h"

namespace spherepow::gateway {

// RetryPause returns how long to pause after `failures` failures in a row. The first pause is 0.1
// s, and each failure doubles the pause, up to 2 s. The pauses are short because a result may be
// due within a few of the chain's blocks. After ten minutes of failures, the pause is a minute.
absl::Duration RetryPause(int64_t failures);

struct Task {
  std::string queue;  // The tasks of a queue run one at a time, in their order.
  std::string name;   // The task's name in the log.
  // `run` is called again and again until it returns OK. The calls also end if `run` returns
  // Cancelled or NotFound, which mean that the task is no longer needed. Aborted means that the
  // attempt may have taken effect despite the error, so the task is not retried quickly.
  std::function<absl::Status()> run;
  int64_t rank = 0;  // Among the tasks that are due, the highest rank runs first.
  // A queue accepts a task only if its id is above the ids of all tasks in that queue.
  int64_t id = 0;
};

// TaskQueues runs the listed tasks on a few threads, and retries a failed task after a pause. The
// overhead for each task hardly grows with the number of waiting tasks.
class TaskQueues {
 public:
  // A List returns the tasks that are to be done. It may leave out tasks that it has returned
  // before. The List is called after each change of the store and after each task, by one thread at
  // a time.
  using List = std::function<absl::StatusOr<std::vector<Task>>()>;

  // Set `calls_a_service` if the tasks call the prover or the verifier. Every pause then ends early
  // when one of those services becomes reachable again.
  TaskQueues(Context& context, List list, bool calls_a_service = false);
  // The destructor waits for the running tasks. The context must be shutting down.
  ~TaskQueues();

 private:
  struct Queue {
    // A queue is never empty. Either its first task is running, or the queue is listed in due_ or
    // in paused_.
    std::deque<Task> tasks;
    int64_t failures = 0;
    absl::Status problem;
  };

  void Work();
  // Take returns the next task to run. If none is due, it sets `wake_up` to the earliest time at
  // which a task may become due.
  std::optional<Task> Take(absl::Time& wake_up);
  absl::Status AddNewTasks() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MakeDue(const std::string& queue, absl::Time since) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Finish(const Task& task, const absl::Status& status);

  Context& context_;
  const List list_;
  const bool calls_a_service_;
  Mutex mutex_;
  uint64_t service_returns_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, Queue> queues_ ABSL_GUARDED_BY(mutex_);
  // The queues that are due. They are sorted by the rank of their first task, highest first, and
  // then by when their pause ended.
  std::multimap<std::pair<int64_t, absl::Time>, std::string> due_ ABSL_GUARDED_BY(mutex_);
  // The paused queues are sorted by when their pause ends.
  std::multimap<absl::Time, std::string> paused_ ABSL_GUARDED_BY(mutex_);
  // The store's count of changes when the tasks were last listed.
  std::optional<uint64_t> listed_at_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::thread> threads_;
};

}  // namespace spherepow::gateway
