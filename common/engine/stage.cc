#include "common/engine/stage.h"

#include <array>

namespace spherepow {
namespace {

struct StageFacts {
  const char* name;
  int value_bytes;
};

constexpr std::array<StageFacts, 10> kStages = {{{"input", 2},
                                                 {"attention_norm", 1},
                                                 {"qkv", 2},
                                                 {"attention", 2},
                                                 {"attention_codes", 1},
                                                 {"attention_residual", 2},
                                                 {"ffn_norm", 1},
                                                 {"hidden", 1},
                                                 {"residual", 2},
                                                 {"logits", 4}}};
static_assert(kStages.size() == static_cast<size_t>(Stage::kLogits) + 1);

}  // namespace

std::string StageName(Stage stage) { return kStages[static_cast<size_t>(stage)].name; }

int StageValueBytes(Stage stage) { return kStages[static_cast<size_t>(stage)].value_bytes; }

}  // namespace spherepow
