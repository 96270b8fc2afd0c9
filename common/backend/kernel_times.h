// The times that show which kernels a device spends its time in.
#pragma once

#include <map>
#include <string>

namespace spherepow {

// The seconds that a device has spent in each kind of kernel, by the kernel's name.
using KernelTimes = std::map<std::string, double>;

}  // namespace spherepow
