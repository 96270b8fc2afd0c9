// The GPUs that Linux sees on the PCI bus, whether or not a driver offers them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace spherepow {

// A vendor's value is its PCI id.
enum class Vendor : uint32_t { kUnknown = 0, kAmd = 0x1002, kIntel = 0x8086, kNvidia = 0x10de };

struct InstalledGpu {
  Vendor vendor = Vendor::kUnknown;
  std::string name = {};    // The name in messages, such as "the AMD GPU at 0000:03:00.0".
  bool integrated = false;  // Whether the GPU is part of the processor.
  // What stops this process from using the GPU, as far as Linux shows. It is empty if nothing does.
  std::string obstacle = {};
};

// ListInstalledGpus lists the GPUs of AMD, Intel and NVIDIA, sorted by address. It leaves out GPUs
// that are handed to a virtual machine. It also leaves out NVIDIA's GPUs if CUDA_VISIBLE_DEVICES
// hides them all. It opens no driver, because opening one can take a second and use much memory.
// `root` is the folder that holds sys/ and dev/.
std::vector<InstalledGpu> ListInstalledGpus(const std::filesystem::path& root = "/");

}  // namespace spherepow
