// Showing a message that came from a library or another machine.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace spherepow {

// One line of plain ASCII: every other byte is written as \xNN. Our own messages are plain already.
inline std::string Printable(std::string_view text) {
  std::string line;
  for (const char c : text) {
    line += absl::ascii_isprint(c) ? std::string(1, c)
                                   : absl::StrFormat("\\x%02x", static_cast<unsigned char>(c));
  }
  return line;
}

}  // namespace spherepow
