// A sweep runs one arithmetic function on many numbered inputs (the cases of cases.h), and sums the
// results into a checksum, called a digest. Tests compare the digests of the scalar code, the CPU's
// vector code and the GPU's code.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/cpu/kernels.h"
#include "tests/common/arithmetic/cases.h"

// SP_SWEEP_LOOP marks a long loop over the scalar functions. If the CPU has a fused multiply-add
// instruction, the loop uses that instruction instead of calling the C library. That halves the
// time of a full sweep.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define SP_SWEEP_LOOP __attribute__((target_clones("fma", "default")))
#else
#define SP_SWEEP_LOOP
#endif

namespace spherepow::sweep {

std::string FunctionName(Function function);

// CasesOf returns the cases on which a function is tested. They depend on the function's argument:
// - A function of a float16 gets every float16.
// - A function of a float32 gets every float32 if `full` is true. Otherwise half of its cases test
//   rounding: they are the float32 values at or next to each midpoint between two neighbouring
//   float16 values. The other half are other float32 values.
// - Any other function gets random arguments: 2^24 sets if `full` is true, and otherwise 2^16.
std::vector<Cases> CasesOf(Function function, bool full);

// ShareOut splits `cases` into parts, and calls `work` for each part, on all cores. Each thread
// uses the floating-point settings that docs/arithmetic.md requires.
void ShareOut(const Cases& cases, const std::function<void(const Cases&)>& work);

uint64_t ScalarDigest(Function function, const Cases& cases);

// VectorDigest computes the digest with `path`, the CPU's vector code for one instruction set. It
// returns std::nullopt if the function has no vector version.
std::optional<uint64_t> VectorDigest(const cpu::Elementwise& path, Function function,
                                     const Cases& cases);

// GpuForms returns how many versions (forms) of a function the GPU code has. Form 0 is the scalar
// version. Some conversions in device_math.cuh also convert several values at once, and pack the
// results together. Each position in the packed result counts as one more form. For example,
// kToCode packs four results, so it has five forms.
SP_HOST_DEVICE int GpuForms(Function function) {
  if (function == Function::kToCode) return 5;
  return function == Function::kToHalf || function == Function::kToFloat ? 3 : 1;
}

// GpuDigest returns the digest from GPU 0. This function exists only in a build with CUDA.
absl::StatusOr<uint64_t> GpuDigest(Function function, int form, const Cases& cases);

}  // namespace spherepow::sweep
