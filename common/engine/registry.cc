#include "common/engine/registry.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/engine/cpu/cpu_engine.h"
#include "common/engine/gpu/gpu_engine.h"
#include "common/engine/reference/reference_engine.h"
#include "common/engine/torch/torch_engine.h"

namespace spherepow {
namespace {

using EngineOr = absl::StatusOr<std::shared_ptr<Engine>>;

// A device is a GPU's ordinal, or this.
constexpr int kCpu = -1;

struct Kind {
  const char* name;
  bool exact;
  bool on_cpu;
  bool on_gpu;
  EngineOr (*make)(int device, int threads);
};

// Fastest first.
constexpr std::array kKinds = {
    Kind{"hopper", true, false, true, [](int gpu, int) { return MakeHopperEngine(gpu); }},
    Kind{"cuda", true, false, true, [](int gpu, int) { return MakeCudaEngine(gpu); }},
    Kind{"cpu", true, true, false, [](int, int threads) { return MakeCpuEngine(threads); }},
    Kind{"reference", true, true, false,
         [](int, int) -> EngineOr { return MakeReferenceEngine(); }},
    Kind{"torch", false, true, true,
         [](int device, int threads) { return MakeTorchEngine({device, threads}); }},
};

std::string DeviceName(int device) {
  return device == kCpu ? "cpu" : absl::StrCat("cuda:", device);
}

bool Suits(const Kind& kind, int device) { return device == kCpu ? kind.on_cpu : kind.on_gpu; }

absl::StatusOr<std::vector<int>> EveryGpu() {
  SP_ASSIGN_OR_RETURN(const int count, CountGpus());
  std::vector<int> gpus(count);
  for (int i = 0; i < count; ++i) gpus[i] = i;
  return gpus;
}

absl::StatusOr<std::vector<int>> ParseDevices(const std::string& text) {
  if (text == "cuda") return EveryGpu();
  std::set<int> devices;
  for (absl::string_view part : absl::StrSplit(text, ',')) {
    int device = kCpu;
    if (part != "cpu" &&
        !(absl::ConsumePrefix(&part, "cuda:") && absl::SimpleAtoi(part, &device) && device >= 0)) {
      return absl::InvalidArgumentError(
          absl::StrCat("device is ", Quoted(text),
                       "; it must be cpu, cuda, cuda:N or a list such as cuda:0,cuda:1"));
    }
    devices.insert(device);
  }
  return std::vector<int>(devices.begin(), devices.end());
}

absl::StatusOr<const Kind*> FindKind(const std::string& name) {
  std::string names;
  for (const Kind& kind : kKinds) {
    if (name == kind.name) return &kind;
    absl::StrAppend(&names, names.empty() ? "" : ", ", kind.name);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("engine is ", Quoted(name), "; it must be one of ", names));
}

EngineOr MakeKind(const Kind& kind, int device, int threads) {
  if (!Suits(kind, device)) {
    return absl::InvalidArgumentError(absl::StrCat("engine ", kind.name, " runs only on ",
                                                   kind.on_cpu ? "the CPU" : "a GPU",
                                                   ", not on device ", DeviceName(device)));
  }
  EngineOr engine = kind.make(device, threads);
  if (engine.ok()) return engine;
  return absl::InvalidArgumentError(absl::StrCat("engine ", kind.name, " cannot run on device ",
                                                 DeviceName(device), ": ",
                                                 engine.status().message()));
}

EngineOr MakeFastest(int device, int threads) {
  EngineOr engine;
  for (const Kind& kind : kKinds) {
    if (!kind.exact || !Suits(kind, device)) continue;
    engine = MakeKind(kind, device, threads);
    // `cpu` fails only when a path was named for it, and that must not select `reference`.
    if (engine.ok() || device == kCpu) break;
  }
  return engine;
}

// With no device named, takes every GPU that can run the engine, or else the CPU.
absl::StatusOr<std::vector<std::shared_ptr<Engine>>> MakeOnDefaultDevices(const Kind* kind,
                                                                          int threads) {
  const auto make = [&](int device) {
    return kind != nullptr ? MakeKind(*kind, device, threads) : MakeFastest(device, threads);
  };
  std::vector<std::shared_ptr<Engine>> engines;
  for (const int gpu : EveryGpu().value_or(std::vector<int>())) {
    if (EngineOr engine = make(gpu); engine.ok()) engines.push_back(*std::move(engine));
  }
  if (engines.empty()) {
    SP_ASSIGN_OR_RETURN(engines.emplace_back(), make(kind != nullptr && !kind->on_cpu ? 0 : kCpu));
  }
  return engines;
}

}  // namespace

std::vector<EngineInfo> ListEngines() {
  std::vector<int> devices = EveryGpu().value_or(std::vector<int>());
  devices.push_back(kCpu);
  std::vector<EngineInfo> engines;
  for (const Kind& kind : kKinds) {
    for (const int device : devices) {
      if (const EngineOr engine = MakeKind(kind, device, 0); engine.ok()) {
        engines.push_back((*engine)->info());
      }
    }
  }
  return engines;
}

absl::StatusOr<std::vector<std::shared_ptr<Engine>>> MakeEngines(const EngineChoice& choice) {
  constexpr int kMostThreads = 4096;
  if (choice.threads < 0 || choice.threads > kMostThreads) {
    return absl::InvalidArgumentError(
        absl::StrCat("threads is ", choice.threads, "; it must be from 0 to ", kMostThreads));
  }
  const Kind* kind = nullptr;
  if (!choice.name.empty()) {
    SP_ASSIGN_OR_RETURN(kind, FindKind(choice.name));
  }
  if (choice.device.empty()) return MakeOnDefaultDevices(kind, choice.threads);
  SP_ASSIGN_OR_RETURN(const std::vector<int> devices, ParseDevices(choice.device));
  std::vector<std::shared_ptr<Engine>> engines;
  for (const int device : devices) {
    SP_ASSIGN_OR_RETURN(engines.emplace_back(), kind != nullptr
                                                    ? MakeKind(*kind, device, choice.threads)
                                                    : MakeFastest(device, choice.threads));
  }
  return engines;
}

absl::StatusOr<std::shared_ptr<Engine>> MakeEngine(const EngineChoice& choice) {
  SP_ASSIGN_OR_RETURN(const auto engines, MakeEngines(choice));
  return engines.front();
}

}  // namespace spherepow
