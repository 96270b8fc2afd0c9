// A known answer is the exact result that every engine must compute for a fixed model and input.
// The answers for the arithmetic int8-v1 are in tests/vectors/known_answers.json, and never change.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"

namespace spherepow::testing {

inline constexpr char kKnownAnswersPath[] = "tests/vectors/known_answers.json";

// There are known answers for these model sizes. The answers for each size use the block hash and
// the public key that tests/vectors/models.json lists under that size's name.
inline constexpr std::array<const char*, 7> kShapeNames = {
    "tiny", "grouped", "devtest", "narrow", "nodedefault", "testnet", "mainnet"};

struct KnownAnswer {
  int64_t nonce = 0;
  std::string distance_bits;
  std::string residual_fp16_sha256;  // This is the hash of the last layer's output.
};

std::vector<KnownAnswer> ReadKnownAnswers(const std::string& shape_name, Profile profile);

absl::StatusOr<std::vector<KnownAnswer>> ComputeAnswers(const Engine& engine,
                                                        const std::string& shape_name,
                                                        Profile profile,
                                                        const std::vector<int64_t>& nonces);

// RecordKnownAnswers computes all the answers with `engine`, and returns the text of
// known_answers.json.
absl::StatusOr<std::string> RecordKnownAnswers(const Engine& engine);

}  // namespace spherepow::testing
