#include "common/engine/cpu/machine.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "common/engine/cpu/paths/tables.h"

namespace spherepow::cpu {
namespace {

#if defined(__x86_64__)

struct CpuidLeaf {
  explicit CpuidLeaf(unsigned leaf) { __get_cpuid_count(leaf, 0, &eax, &ebx, &ecx, &edx); }
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// Linux lets a process use the tiles only once it has asked.
bool EnableTiles() {
  constexpr unsigned kTileAndInt8 = 3U << 24;
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return (CpuidLeaf(7).edx & kTileAndInt8) == kTileAndInt8 &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

std::vector<BuiltPath> VectorPaths() {
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    (CpuidLeaf(1).ecx & bit_F16C) != 0;
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vnni");
  return {
      {&kAmxKernels, avx512 && EnableTiles()}, {&kAvx512Kernels, avx512}, {&kAvx2Kernels, avx2}};
}

#elif defined(__aarch64__)

std::vector<BuiltPath> VectorPaths() {
  return {{&kNeonKernels, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0}};
}

#else

std::vector<BuiltPath> VectorPaths() { return {}; }

#endif

// What follows `prefix` on the file's first line that starts with it.
std::string LineAfter(const char* path, const std::string& prefix) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return "";
}

}  // namespace

const std::vector<BuiltPath>& BuiltPaths() {
  static const auto* const paths = [] {
    auto* all = new std::vector(VectorPaths());
    all->push_back({&kPortableKernels, true});
    return all;
  }();
  return *paths;
}

int QuotaCores(const std::string& root, const std::string& group) {
  int64_t cores = 0;
  const auto limit = [&](std::istream& quota_file, std::istream& period_file) {
    int64_t quota = 0;
    int64_t period = 0;
    if (quota_file >> quota && period_file >> period && quota > 0 && period > 0) {
      cores = cores == 0 ? CeilDiv(quota, period) : std::min(cores, CeilDiv(quota, period));
    }
  };
  // Version 2 keeps both numbers in one file, and every ancestor's limit holds too.
  for (std::string folder = group + "/"; !folder.empty(); folder.pop_back()) {
    if (folder.back() != '/') continue;
    std::ifstream file(root + folder + "cpu.max");
    limit(file, file);
  }
  std::ifstream quota_file(root + "/cpu/cpu.cfs_quota_us");
  std::ifstream period_file(root + "/cpu/cpu.cfs_period_us");
  limit(quota_file, period_file);
  return static_cast<int>(std::min<int64_t>(cores, INT32_MAX));
}

int UsableCores() {
  std::array<cpu_set_t, 8> mask{};  // Room for 8,192 cores.
  int cores = sched_getaffinity(0, sizeof mask, mask.data()) == 0
                  ? CPU_COUNT_S(sizeof mask, mask.data())
                  : static_cast<int>(std::thread::hardware_concurrency());
  const int quota = QuotaCores("/sys/fs/cgroup", LineAfter("/proc/self/cgroup", "0::"));
  if (quota > 0) cores = std::min(cores, quota);
  return std::max(cores, 1);
}

std::string ProcessorName() {
  const std::string name(absl::StripAsciiWhitespace(LineAfter("/proc/cpuinfo", "model name\t:")));
  return name.empty() || name == "unknown" ? "CPU" : name;
}

}  // namespace spherepow::cpu
