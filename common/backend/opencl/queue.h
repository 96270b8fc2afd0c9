// A queue of work for an OpenCL device, and the memory that the work uses. The work runs in the
// order in which it was queued.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/arithmetic/portable.h"
#include "common/backend/kernel_times.h"
#include "common/backend/opencl/api.h"
#include "common/backend/opencl/context.h"

namespace spherepow::opencl {

// A buffer is only a size until Queue::Allocate gives it memory.
struct Buffer {
  explicit Buffer(int64_t least_bytes) : bytes(RoundUp(least_bytes, 16)) {}

  int64_t bytes;
  Owned<cl_mem> memory;
};

// Wrap an integer in a Long to pass it to a kernel's parameter of the type `long`. Other integers
// are passed as `uint`.
struct Long {
  int64_t value;
};

class Argument {
 public:
  Argument(const Buffer& buffer) : value_(buffer.memory.get()) {}
  Argument(std::integral auto value) : value_(static_cast<uint32_t>(value)) {}
  Argument(Long wide) : value_(wide.value) {}
  Argument(float value) : value_(value) {}

  cl_int Set(cl_kernel kernel, cl_uint index) const;

 private:
  std::variant<cl_mem, uint32_t, int64_t, float> value_;
};

// A program's kernels are launched in work-groups of `group_size` work-items.
struct Program {
  cl_program handle;
  int64_t group_size;
};

// After its first failure a queue does nothing more, and every call that returns a status returns
// that failure. One thread at a time may call a queue.
class Queue {
 public:
  // The context must outlive the queue.
  static absl::StatusOr<Queue> Open(Context& context);

  // Allocate gives each buffer zeroed memory, or returns ResourceExhausted.
  absl::Status Allocate(std::span<Buffer* const> buffers);

  // Launch starts at least `items` work-items of `kernel`. If kernels are being timed (see
  // TimeKernels), the kernel's time is counted under `label`.
  void Launch(const char* label, const Program& program, const std::string& kernel, int64_t items,
              absl::Span<const Argument> arguments);

  // Write and Read wait for all earlier work. `offset` is in bytes.
  absl::Status Write(std::span<const std::byte> bytes, const Buffer& to, int64_t offset = 0);
  absl::Status Read(const Buffer& from, std::span<std::byte> bytes);

  // KeepPace puts a marker at the end of the queue. It then waits until the device reaches the
  // marker from the previous call of KeepPace. So the device never runs out of work, and the host
  // is never far ahead of it.
  absl::Status KeepPace();

  // Finish waits for all work.
  absl::Status Finish();

  // TimeKernels times every kernel that is launched from now on, and Finish adds the results to
  // `times`. Pass null to stop the timing.
  void TimeKernels(KernelTimes* times) { times_ = times; }

 private:
  Queue(cl_context context, cl_command_queue queue) : context_(context), queue_(queue) {}

  // Check remembers the first failure. It returns true if nothing has failed so far.
  bool Check(cl_int code, std::string_view what);

  cl_context context_;
  Owned<cl_command_queue> queue_;
  absl::Status status_;
  // Each queue has its own kernel objects, because a kernel object stores the arguments of its next
  // launch.
  std::map<std::string, Owned<cl_kernel>> kernels_;
  Owned<cl_event> previous_mark_;
  KernelTimes* times_ = nullptr;
  std::vector<std::pair<const char*, Owned<cl_event>>> timed_;
};

}  // namespace spherepow::opencl
