// Random streams seeded by text (protocol §1).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/protocol/pcg64.h"

namespace spherepow {

// StreamEntropy returns the 8·hashes words that seed a stream.
std::vector<uint32_t> StreamEntropy(std::string_view text, int hashes);

// MakeStream returns the protocol's stream(text, hashes), before its first draw. `hashes` must be
// at least 1.
Pcg64 MakeStream(std::string_view text, int hashes);

// Permutation returns the stream's permutation of 0..n−1.
std::vector<uint32_t> Permutation(const Pcg64& stream, int64_t n);

}  // namespace spherepow
