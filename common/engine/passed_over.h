// Why the default choice of devices left a GPU out.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/engine/registry.h"

namespace spherepow {

struct PassedOver {
  std::string message;  // The message names the GPU, or else its back end, and the cause.
  bool present = true;  // This is false if the machine seems to have no such GPU at all.
};

// FindPassedOver lists the GPUs that were left out. Such a GPU suits one of the engines in `kinds`,
// but none of the `chosen` engines runs on it. The list is empty if the user named the devices.
std::vector<PassedOver> FindPassedOver(
    const std::vector<EngineKind>& kinds, const EngineChoice& choice,
    const std::vector<std::shared_ptr<Engine>>& chosen,
    const std::vector<InstalledGpu>& installed = ListInstalledGpus());

// UnusableGpus calls FindPassedOver with all the engines of this build. It returns the messages
// about the GPUs that are present.
std::vector<std::string> UnusableGpus(const EngineChoice& choice,
                                      const std::vector<std::shared_ptr<Engine>>& chosen);

// DescribeSlowerChoice usually returns an empty string. It returns a message if the default choice
// gave a device a slower engine, because none of the faster ones can run there.
std::string DescribeSlowerChoice(const std::vector<EngineKind>& kinds, const EngineChoice& choice,
                                 const EngineInfo& chosen);

}  // namespace spherepow
