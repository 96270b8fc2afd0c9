// When the user names no device, the program chooses the devices itself. These functions explain
// why that choice left out a GPU, or gave a GPU a slow engine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/engine/registry.h"

namespace spherepow {

struct PassedOver {
  // The message names the GPU, and says why it was left out. If a back end failed before it found
  // any GPU, the message names that back end instead.
  std::string message;
  // This flag is false if the message is about a back end for which the machine seems to have no
  // GPU.
  bool present = true;
};

// FindPassedOver lists the GPUs that were left out. A GPU is left out if an engine in `kinds` is
// meant for that sort of GPU, but no engine in `chosen` runs on the GPU. The list is empty if the
// user named the devices.
std::vector<PassedOver> FindPassedOver(
    const std::vector<EngineKind>& kinds, const EngineChoice& choice,
    const std::vector<std::shared_ptr<Engine>>& chosen,
    const std::vector<InstalledGpu>& installed = ListInstalledGpus());

// UnusableGpus calls FindPassedOver with all the engines of this build. It returns the messages of
// the entries in which `present` is true.
std::vector<std::string> UnusableGpus(const EngineChoice& choice,
                                      const std::vector<std::shared_ptr<Engine>>& chosen);

// DescribeSlowerChoice usually returns an empty string. It returns a message if the program had to
// choose a slow engine for a device. That happens when none of the engines that would be faster on
// the device can run there.
std::string DescribeSlowerChoice(const std::vector<EngineKind>& kinds, const EngineChoice& choice,
                                 const EngineInfo& chosen);

}  // namespace spherepow
