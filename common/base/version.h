#pragma once

namespace spherepow {

// Version returns the project's version, such as "0.1.0".
const char* Version();

}  // namespace spherepow
