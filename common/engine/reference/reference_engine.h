// The `reference` engine: plain scalar code on one thread. The other engines are tested against it.
#pragma once

#include <memory>

#include "common/engine/engine.h"

namespace spherepow {

std::shared_ptr<Engine> MakeReferenceEngine();

}  // namespace spherepow
