// These functions show a caller's text and numbers in messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spherepow {

// Quoted returns `text` in double quotes, safe for a terminal or a log line. It escapes quotes,
// control characters and all bytes outside ASCII, and cuts anything past 200 bytes.
std::string Quoted(std::string_view text);

// QuotedWithoutSecrets is Quoted for text that may hold a secret, such as a URL, a file's name or
// an option's value. It leaves out a URL's user, path and query. It also leaves out a secret key,
// in case the user gave the key itself instead of the name of the key's file.
std::string QuotedWithoutSecrets(std::string_view text);

// Printable turns a message from a library or another machine into one line of plain ASCII. Each
// byte that is not printable ASCII is written as \xNN.
std::string Printable(std::string_view text);

// IsUtf8 returns whether `text` is well-formed UTF-8.
bool IsUtf8(std::string_view text);

// ShortestDecimal returns the shortest decimal that reads back as `value`.
std::string ShortestDecimal(double value);

// HexBits returns the 64 bits of `value` as 16 lower-case hexadecimal digits.
std::string HexBits(double value);

// HumanBytes returns a size for people, such as "0.89 GB".
std::string HumanBytes(int64_t bytes);

}  // namespace spherepow
