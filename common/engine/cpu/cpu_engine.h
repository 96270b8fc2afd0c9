// The `cpu` engine. It runs on several threads, and uses the fastest instruction set that the CPU
// has. The code for one instruction set is called a path.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/engine/cpu/kernels.h"
#include "common/engine/engine.h"

namespace spherepow {

// The environment variable with which an operator names a path.
inline constexpr char kCpuPathVariable[] = "SPHEREPOW_CPU_PATH";

struct CpuPath {
  std::string name;  // The name is "amx", "avx512", "avxvnni", "avx2", "neon" or "portable".
  // The path may be used only if status.ok() is true. The error is Unimplemented if the CPU lacks
  // the path's instructions, and Internal if the path failed CheckCpuPath.
  absl::Status status;
  const cpu::Kernels* kernels;
};

// CpuPaths lists every path of this build, fastest first. The first call checks the paths, which
// takes some milliseconds.
const std::vector<CpuPath>& CpuPaths();

// CheckCpuPath runs `kernels` on a small model whose sizes are not round numbers. It returns
// Internal if the results differ in any bit from the portable path's.
absl::Status CheckCpuPath(const cpu::Kernels& kernels);

// MakeCpuEngine makes the engine. If `threads` is 0, it uses one thread for each usable core.
// `path` names the path to use. If `path` is empty, the name is read from the environment variable
// kCpuPathVariable. If neither gives a name, the engine uses the fastest usable path. Naming a path
// that cannot be used gives InvalidArgument.
absl::StatusOr<std::shared_ptr<Engine>> MakeCpuEngine(int threads, const std::string& path = "");

}  // namespace spherepow
