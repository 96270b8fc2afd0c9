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
  // Whether the machine seems to have such a GPU. For example, it is false if the CUDA back end
  // failed on a machine without an NVIDIA card.
  bool present = true;
};

// FindPassedOver lists each GPU that no engine in `chosen` uses, although `kinds` has an engine for
// GPUs of its sort. The list is empty if the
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
