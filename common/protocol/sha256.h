// SHA-256, from OpenSSL.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace spherepow {

using Digest = std::array<uint8_t, 32>;

Digest Sha256(std::span<const std::byte> bytes);
inline Digest Sha256(std::string_view text) { return Sha256(std::as_bytes(std::span(text))); }

// Hex writes a digest as 64 lower-case hexadecimal digits.
std::string Hex(const Digest& digest);

}  // namespace spherepow
