// The size of the terminal that a stream writes to.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <optional>

namespace spherepow::cli {

struct TerminalSize {
  int rows = 24;
  int columns = 80;
};

// SizeOfTerminal returns the terminal's size, or nothing if the stream is a pipe or a file. A
// terminal that does not know its size counts as 24 rows by 80 columns.
inline std::optional<TerminalSize> SizeOfTerminal(std::FILE* stream) {
  winsize size = {};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (size.ws_row == 0 || size.ws_col == 0) return TerminalSize();
  return TerminalSize{.rows = size.ws_row, .columns = size.ws_col};
}

}  // namespace spherepow::cli
