// OpenClDigest runs an arithmetic function on an OpenCL device for many test inputs (see cases.h),
// and returns a checksum of the results.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "common/backend/opencl/context.h"
#include "tests/common/arithmetic/cases.h"

namespace spherepow::sweep {

// RunsInOpenCl is false for the functions that the OpenCL engine computes on the host. Those are
// kWeightCode and every function that needs float64.
inline bool RunsInOpenCl(Function function) {
  return function != Function::kWeightCode && function < Function::kDoubleToHalf;
}

absl::StatusOr<uint64_t> OpenClDigest(opencl::Context& context, Function function,
                                      const Cases& cases);

}  // namespace spherepow::sweep
