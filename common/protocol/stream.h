// Random streams seeded by text (protocol §1).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/protocol/pcg64.h"

namespace spherepow {

// StreamEntropy returns the words that seed a stream. It computes `hashes` SHA-256 hashes from
// `text`, and each hash gives 8 words.
std::vector<uint32_t> StreamEntropy(std::string_view text, int hashes);

// MakeStream returns the random generator that protocol §1 calls stream(text, hashes). Nothing has
// been drawn from it yet. `hashes` must be at least 1.
Pcg64 MakeStream(std::string_view text, int hashes);

// Permutation returns the numbers 0 to n−1, shuffled with draws from a copy of `stream`.
std::vector<uint32_t> Permutation(const Pcg64& stream, int64_t n);

}  // namespace spherepow
