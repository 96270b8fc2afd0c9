// Each CPU path's table of functions. The portable path runs anywhere. Before using any other
// table, check that the CPU has that path's instructions.
#pragma once

#include "common/engine/cpu/kernels.h"

namespace spherepow::cpu {

extern const Kernels kPortableKernels;
#if defined(__x86_64__)
extern const Kernels kAvx2Kernels;
extern const Kernels kAvxVnniKernels;
extern const Kernels kAvx512Kernels;
extern const Kernels kAmxKernels;
#elif defined(__aarch64__)
extern const Kernels kNeonKernels;
#endif

}  // namespace spherepow::cpu
