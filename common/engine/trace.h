// A trace records every intermediate value of one nonce (spec §7). Comparing two traces shows where
// two engines begin to differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/engine/engine.h"
#include "common/protocol/sha256.h"

namespace spherepow {

struct StageRecord {
  int64_t layer = 0;
  Stage stage = Stage::kInput;
  Digest digest = {};                  // The SHA-256 of the values.
  std::vector<std::byte> values = {};  // This is empty if only the digest is kept.
};

struct Trace {
  std::vector<StageRecord> stages;
  double distance = 0;
};

// TraceOutline returns the records that a whole trace has, in order. Only their `layer` and `stage`
// are filled in.
std::vector<StageRecord> TraceOutline(const Shape& shape);

int64_t StageColumns(Stage stage, const Shape& shape);
int64_t StageBytes(Stage stage, const Shape& shape);

// RecordTrace traces one nonce on `model`, whose shape must be `shape`. The function returns
// Internal if the model's stages, or their sizes, are not the ones expected for `shape`.
absl::StatusOr<Trace> RecordTrace(Model& model, const Shape& shape, const std::string& public_key,
                                  int64_t nonce, bool keep_values);

// A ValueDifference describes how one stage differs between two traces. `index`, `row`, `column`,
// `ours` and `theirs` are about the first value whose bits differ.
struct ValueDifference {
  int64_t index = 0;  // The value's index in the stage, counted row by row.
  int64_t row = 0;
  int64_t column = 0;
  std::string ours;
  std::string theirs;
  int64_t count = 0;  // How many values differ.
  int64_t total = 0;  // How many values the stage has.
  // All differences lie in rows `row` to `last_row`, and in columns `least_column` to
  // `greatest_column`.
  int64_t last_row = 0;
  int64_t least_column = 0;
  int64_t greatest_column = 0;
};

// CompareValues returns nothing if the values are equal. `ours` and `theirs` must each have
// StageBytes(stage, shape) bytes.
std::optional<ValueDifference> CompareValues(Stage stage, const Shape& shape,
                                             std::span<const std::byte> ours,
                                             std::span<const std::byte> theirs);

struct TraceDifference {
  int64_t layer = 0;
  std::string stage;                          // The stage's StageName, or "distance".
  std::optional<ValueDifference> value = {};  // This is set if both traces hold the values.
};

// FirstDifference returns nothing if the traces are equal. Both must be whole traces of `shape`.
std::optional<TraceDifference> FirstDifference(const Shape& shape, const Trace& ours,
                                               const Trace& theirs);

// Describe states a difference in one line for people.
std::string Describe(const ValueDifference& difference);
std::string Describe(const TraceDifference& difference);

}  // namespace spherepow
