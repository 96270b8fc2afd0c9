// Turns the engines that a user chose into a verifier's devices.
#pragma once

#include <memory>
#include <vector>

#include "verifier/options.h"

namespace spherepow {

// Gives each engine the fastest other exact engine on its device, if there is one, as its second.
std::vector<VerifierDevice> WithSecondEngines(const std::vector<std::shared_ptr<Engine>>& engines,
                                              int threads = 0);

}  // namespace spherepow
