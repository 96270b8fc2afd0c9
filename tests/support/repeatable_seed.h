// RepeatableSeed gives a simulation the same luck in every run of a test.
#pragma once

#include <cstdint>
#include <string>

namespace spherepow::testing {

// RepeatableSeed returns the seed that stands for `text` in the current test. A simulated prover
// passes it a round's block hash and key, for example. The product draws those at random, so a
// simulation that used them directly would now and then fail its test by chance.
//
// The seed depends only on the test's name and on how many other texts the test passed before this
// one. So two rounds of a test have unrelated luck, and its first round has the same in every run.
uint64_t RepeatableSeed(const std::string& text);

}  // namespace spherepow::testing
