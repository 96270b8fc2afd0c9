// The supervisor gives each device a thread, decides whether the device is fit for work, and lets
// one kind of work at a time use the device.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/base/clock.h"
#include "common/device/abandoned_threads.h"
#include "common/device/guarded_model.h"
#include "common/engine/selftest.h"

namespace spherepow {

struct DeviceOptions {
  // A GPU counts as hung when a call has taken this much longer than its work could need.
  absl::Duration timeout = absl::Seconds(60);
  // A device that has left service is tested again after this wait. Each failure doubles the next
  // wait, up to an hour. The wait is reset to `retest_after` once the device has worked for longer
  // than the current wait.
  absl::Duration retest_after = absl::Minutes(1);
  // While another program holds the device's memory, the device is tried again at this interval.
  absl::Duration memory_retry = absl::Seconds(1);
  // At shutdown, a thread that is still in a call to its device after this long is left behind.
  absl::Duration exit_timeout = absl::Seconds(5);
  // This function is called for each thread that is left behind.
  std::function<void()> abandoned = NoteAbandonedThread;
  std::function<absl::Status(const Engine&)> self_test = [](const Engine& engine) {
    return SelfTest(engine);
  };
  bool log = false;  // Whether changes of health are logged.
  // Whether the program exits when Supervisor::NeedsRestart asks it to.
  bool restartable = false;
  const Clock* clock = &RealClock();
};

struct DeviceHealth {
  enum class State { kUntested, kLacksMemory, kInService, kLent, kFaulty, kHung, kShutDown };

  State state = State::kUntested;
  std::string problem = {};  // Why the device is not in service.
  int64_t faults = 0;        // The count of faults includes failed self-tests.
  int64_t self_test_failures = 0;
  bool has_served = false;  // Whether the device has ever been in service.
  // A device is lost if this process probably cannot use it again, though a new process might.
  // There are two cases. Either the device's driver returns errors even in the self-test, or a call
  // has stayed unanswered for several times DeviceOptions::timeout.
  bool lost = false;

  bool in_service() const { return state == State::kInService; }
  bool broken() const { return state == State::kFaulty || state == State::kHung; }
};

// SupervisedDevice is the base class of a scheduler's worker for one device. A hung thread can
// outlive the scheduler, so a worker must own everything that its Serve function uses. The class is
// thread-safe.
class SupervisedDevice {
 public:
  SupervisedDevice(std::shared_ptr<Engine> engine, DeviceOptions options);
  virtual ~SupervisedDevice() = default;

  const Engine& engine() const { return *engine_; }
  DeviceHealth health() const;

  // A Loan is other work that borrows the device from its usual work, which is Serve (below). The
  // loan must report its calls to the watchdog, and free the device's memory before returning. The
  // device leaves service if the loan returns an error for which IsDeviceFault is true.
  using Loan = std::function<absl::Status(Watchdog& watchdog)>;
  // Lend tells Serve to end, and returns at once. The device's thread then runs the loan, runs a
  // self-test, and calls Serve again. Lend returns Unavailable if the device is not in service.
  absl::Status Lend(Loan loan);

 protected:
  // Serve does the device's usual work. It runs on the device's thread after each passed self-test,
  // and must free its models before it returns. Serve should return OK once the device is no longer
  // in service. It may also return OK earlier, to ask for another self-test. It should return an
  // error if the device has a fault.
  virtual absl::Status Serve() = 0;
  // OnHealthReport gets each report of the device's health, in order. It may run on any thread,
  // even while Serve hangs. It must not call health().
  virtual void OnHealthReport(const DeviceHealth& health) = 0;

  // Serve should use these two functions, so that the watchdog sees every call to the device.
  absl::Status RunSelfTest();
  absl::StatusOr<std::unique_ptr<GuardedModel>> LoadModel(
      const Engine& engine, const ModelSpec& spec, const LoadOptions& options,
      absl::Duration check_interval = kCheckInterval);

  const Clock& clock() const { return *options_.clock; }
  // This Wakeup is notified at each report of the device's health. Serve may use it for its own
  // waits too.
  Wakeup& wakeup() { return wakeup_; }

 private:
  friend class Supervisor;

  void Run();
  // TestAndServe returns how long to wait before the next self-test.
  absl::Duration TestAndServe();
  void Report(DeviceHealth::State state, std::string_view problem = {}, bool lost = false);
  void ReportLocked(DeviceHealth::State state, std::string_view problem, bool lost)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(health_mutex_);
  absl::Status RunLoan();
  void ReportShutDown();
  // Await tests `condition` at each wakeup, and returns whether it became true by `deadline`.
  bool Await(absl::Time deadline, const std::function<bool()>& condition) const;

  const std::shared_ptr<Engine> engine_;
  const DeviceOptions options_;
  const EngineInfo info_;
  absl::Duration retest_wait_;  // Only the device's thread uses it.
  Watchdog watchdog_;
  Wakeup wakeup_;
  std::atomic<bool> shut_down_ = false;  // This is set under health_mutex_.
  std::atomic<bool> thread_ended_ = false;
  mutable Mutex health_mutex_;  // In the lock order, this precedes the scheduler's mutexes.
  DeviceHealth health_ ABSL_GUARDED_BY(health_mutex_);
  Loan loan_ ABSL_GUARDED_BY(health_mutex_);  // It is empty unless a loan waits to run.
};

// A Supervisor runs the devices' threads and their watchdog. It is thread-safe.
class Supervisor {
 public:
  // There must be at least one device, and all devices must have the same options.
  explicit Supervisor(std::vector<std::shared_ptr<SupervisedDevice>> devices);
  // The destructor reports kShutDown to every device, and waits for the threads.
  ~Supervisor();

  // Call Start once, before the other functions. It returns ResourceExhausted if the system cannot
  // start the threads.
  absl::Status Start();

  // AwaitFirstTests returns when each device has ended its first self-test, or has hung in it.
  void AwaitFirstTests() const;
  // Readiness returns OK if the first self-tests have ended and some device is in service or lent.
  // Otherwise it returns an Unavailable error that lists each device's problem.
  absl::Status Readiness() const;
  // NeedsRestart usually returns OK. It returns Unavailable if the process should save its work and
  // exit, so that a new process can recover a lost device. A restart interrupts the devices that
  // still work. So while any device works, NeedsRestart asks for a restart only if the process has
  // run for ten minutes and the lost device has worked earlier in this process.
  absl::Status NeedsRestart() const;
  // CheckLoad returns OK if some device that is not broken can hold the model. Otherwise it returns
  // the reason that an engine gave.
  absl::Status CheckLoad(const ModelSpec& spec, const LoadOptions& options) const;

 private:
  void WatchForHangs(const std::string& problem);

  const std::vector<std::shared_ptr<SupervisedDevice>> devices_;
  const DeviceOptions& options_;
  const absl::Time start_time_;
  Wakeup shut_down_;
  std::vector<std::thread> threads_;  // There is one for each device.
  std::thread watchdog_thread_;
};

}  // namespace spherepow
