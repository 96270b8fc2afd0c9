#include "tests/support/vectors.h"

#include <fstream>
#include <nlohmann/json.hpp>

namespace spherepow {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shape, dim, n_layers, n_heads, n_kv_heads, vocab_size,
                                   ffn_dim_multiplier, multiple_of, norm_eps, rope_theta,
                                   use_scaled_rope, seq_len)

namespace testing {
namespace {

nlohmann::json ReadEntry(const std::string& file, const std::string& name) {
  return nlohmann::json::parse(std::ifstream("tests/vectors/" + file)).at(name);
}

ModelSpec ReadSpec(const nlohmann::json& entry) {
  return {.block_hash = entry.at("block_hash"), .shape = entry.at("params")};
}

}  // namespace

ModelVectors ReadModelVectors(const std::string& name) {
  const nlohmann::json entry = ReadEntry("models.json", name);
  return {.spec = ReadSpec(entry),
          .public_key = entry.at("public_key"),
          .ffn_hidden = entry.at("ffn_hidden"),
          .parameter_count = entry.at("parameter_count"),
          .pool_size = entry.at("pool_size"),
          .weight_digests = entry.at("weights_fp16_sha256"),
          .input_digest = entry.at("nonce_0_input_fp16_sha256"),
          .permutation_head = entry.at("nonce_0_permutation_head"),
          .target_head = entry.at("target_head"),
          .nonces = entry.at("nonces"),
          .distances = entry.at("distances")};
}

UnitGainVectors ReadUnitGainVectors(const std::string& name) {
  const nlohmann::json entry = ReadEntry("unit_gain.json", name);
  UnitGainVectors vectors{.spec = ReadSpec(entry),
                          .public_key = entry.at("public_key"),
                          .nonces = entry.at("nonces"),
                          .logits = entry.at("logits")};
  vectors.spec.unit_gains = true;
  return vectors;
}

}  // namespace testing
}  // namespace spherepow
