// Warnings from code that commands and services share.
#pragma once

#include <atomic>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace spherepow {

// Warnings go to standard error by default. A service sends them to its log instead.
inline std::atomic<void (*)(const std::string&)> warning_sink =
    +[](const std::string& text) { std::fprintf(stderr, "warning: %s\n", text.c_str()); };

inline void Warn(const std::string& text) { warning_sink.load()(text); }

// WarnOfStraySpaces warns if a block hash or a public key begins or ends with a space. Such text is
// used exactly as given, so a stray space makes it a different hash or key.
inline void WarnOfStraySpaces(std::string_view field, std::string_view text) {
  if (absl::StripAsciiWhitespace(text) == text) return;
  Warn(absl::StrCat(field, " is ", Quoted(text),
                    ", with spaces around it; they are part of it, and change every distance"));
}

}  // namespace spherepow
