// Text that fits a terminal.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spherepow {

// Use this width for a pipe or a file. Nothing is wrapped, since a program that reads the output
// expects one line for each row.
inline constexpr size_t kAnyWidth = std::numeric_limits<size_t>::max();

// Legible returns a name as the person wrote it, in any writing system. If the name has control
// characters, direction marks or bytes that are not UTF-8, the result is Printable(name) instead.
std::string Legible(std::string_view name);

// Wrapped breaks up each line that is longer than `width`. It breaks between words, and indents the
// continuation lines. In a row of a table, the continuation lines start under the last column. A
// word that is too long to fit stays whole.
std::string Wrapped(std::string_view text, size_t width);

using TableRow = std::vector<std::string>;

// FormatTable returns one line for each row, each ending in a line break. `alignment` has a letter
// for each column: 'l' for left or 'r' for right. If the table is wider than `width`, each row's
// first cell (its name) gets a line of its own.
std::string FormatTable(std::span<const TableRow> rows, std::string_view alignment, size_t width);

}  // namespace spherepow
