// These functions read the test vectors in tests/vectors/, which are values that Gonka's own code
// computed. The path is relative, so tests must run in the project's root folder.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/engine/engine.h"

namespace spherepow::testing {

// ModelVectors is the entry for one model in models.json.
struct ModelVectors {
  ModelSpec spec;
  std::string public_key;
  int64_t ffn_hidden = 0;
  int64_t parameter_count = 0;
  int64_t pool_size = 0;
  std::map<std::string, std::string> weight_digests;
  std::string input_digest;
  std::vector<uint32_t> permutation_head;
  std::vector<double> target_head;
  std::vector<int64_t> nonces;
  std::vector<double> distances;
};

// UnitGainVectors is the entry for one model in unit_gain.json. In those models, every weight of
// the norm layers is 1.
struct UnitGainVectors {
  ModelSpec spec;
  std::string public_key;
  std::vector<int64_t> nonces;
  std::vector<std::vector<float>> logits;
};

// ReadModelVectors takes one of these names: tiny, grouped, devtest, narrow, nodedefault, testnet
// or mainnet.
ModelVectors ReadModelVectors(const std::string& name);

// ReadUnitGainVectors takes the name wide or wide_grouped.
UnitGainVectors ReadUnitGainVectors(const std::string& name);

}  // namespace spherepow::testing
