// Holds the engines to the network's own values.
#include "tests/support/vectors.h"

#include <cmath>

#include "common/engine/registry.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

TEST(Reference, MeetsTheNetworksDistances) {
  ASSERT_OK_AND_ASSIGN(const auto engine, MakeEngine({.name = "reference", .device = "cpu"}));
  for (const auto& [name, count] : {std::pair{"tiny", 260}, {"grouped", 260}, {"devtest", 30}}) {
    const ModelVectors vectors = ReadModelVectors(name);
    ASSERT_OK_AND_ASSIGN(const auto model, engine->Load(vectors.spec, {}));
    ASSERT_OK_AND_ASSIGN(const auto results,
                         model->Evaluate({.public_key = vectors.public_key,
                                          .nonces = std::span(vectors.nonces).first(count)}));
    double squares = 0;
    for (int i = 0; i < count; ++i) {
      const double gap = (results[i].distance - vectors.distances[i]) / vectors.spec.shape.sigma();
      EXPECT_LE(std::fabs(gap), 0.006) << name << " nonce " << vectors.nonces[i];
      squares += gap * gap;
    }
    EXPECT_LE(std::sqrt(squares / count), 0.0016) << name;
  }
}

TEST(Reference, MeetsTheUnitGainLogits) {
  ASSERT_OK_AND_ASSIGN(const auto engine, MakeEngine({.name = "reference", .device = "cpu"}));
  for (const char* name : {"wide", "wide_grouped"}) {
    const UnitGainVectors vectors = ReadUnitGainVectors(name);
    ASSERT_OK_AND_ASSIGN(const auto model, engine->Load(vectors.spec, {}));
    ASSERT_OK_AND_ASSIGN(const auto results, model->Evaluate({.public_key = vectors.public_key,
                                                              .nonces = vectors.nonces,
                                                              .want_logits = true}));
    for (size_t n = 0; n < results.size(); ++n) {
      double error = 0;
      double length = 0;
      for (size_t v = 0; v < vectors.logits[n].size(); ++v) {
        error += std::pow(results[n].logits[v] - vectors.logits[n][v], 2);
        length += std::pow(vectors.logits[n][v], 2);
      }
      EXPECT_LT(std::sqrt(error / length), 0.06) << name << " nonce " << vectors.nonces[n];
    }
  }
}

}  // namespace
}  // namespace spherepow::testing
