// A device's OpenCL context, and the programs that have been compiled for it.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "common/backend/opencl/api.h"
#include "common/backend/opencl/devices.h"
#include "common/base/mutex.h"

namespace spherepow::opencl {

// Until it is first used, a Context takes no resources on the device. Any thread may call its
// methods.
class Context {
 public:
  explicit Context(Device device) : device_(std::move(device)) {}

  const Device& device() const { return device_; }

  absl::StatusOr<cl_context> Open() ABSL_LOCKS_EXCLUDED(mutex_);

  // Build compiles `source`, or returns the program from an earlier call. The program lasts as long
  // as the context. Source that does not build gives FailedPrecondition, with the compiler's log.
  absl::StatusOr<cl_program> Build(const std::string& source, const std::string& language = "CL1.2")
      ABSL_LOCKS_EXCLUDED(mutex_);

 private:
  const Device device_;
  Mutex mutex_;
  Owned<cl_context> context_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Owned<cl_program>> programs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow::opencl
