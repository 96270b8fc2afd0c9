// Round files (docs/files.md). A round file has the JSON form of the chain API's Init.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/files/json.h"
#include "common/files/json_writer.h"
#include "common/protocol/proofs.h"
#include "common/protocol/round.h"

namespace spherepow {

inline constexpr int64_t kMaxRoundFileBytes = 1'000'000;

struct RoundFile {
  Round round;
  // The node's id is at least 0. The chain API writes −1 for "not set".
  std::optional<int64_t> node_id = {};
  // The count is at least 1. Here too, −1 in a file means "not set".
  std::optional<int64_t> node_count = {};
  double fraud_threshold = kDefaultFraudThreshold;
  // The arithmetic's id, or empty if the file names none. It may be an id that we do not know.
  std::string arithmetic = {};
  // The URL at which the chain API wants its callbacks. The parser does not check that the URL is
  // valid.
  std::string url = {};
  // If an Init states an r_target above 2, round.r_target is 2, and `stated_r_target` keeps the
  // original.
  std::optional<double> stated_r_target = {};

  friend bool operator==(const RoundFile&, const RoundFile&) = default;
};

// These three functions return a round that passes ValidateRound. An error is InvalidArgument, and
// names the field or the line. If the round names no profile, ReadRoundFile uses `default_profile`,
// and the other two use `gonka`.
absl::StatusOr<RoundFile> ReadRoundFile(const std::string& path,
                                        Profile default_profile = Profile::kGonka);
absl::StatusOr<RoundFile> ParseRoundFile(std::string bytes);
absl::StatusOr<RoundFile> RoundFromJson(const Json& json);
// ParseInit is like ParseRoundFile, but also accepts an r_target above 2, and reads it as 2. The
// chain API uses such a value to mean that every nonce passes.
absl::StatusOr<RoundFile> ParseInit(std::string bytes);

// ForEachField calls `visit` once for each field of a Shape. For example, with two shapes a and b,
// the first call is visit("dim", a.dim, b.dim).
template <typename Visit, typename... Shapes>
void ForEachField(Visit visit, Shapes&... shapes) {
  visit("dim", shapes.dim...);
  visit("n_layers", shapes.n_layers...);
  visit("n_heads", shapes.n_heads...);
  visit("n_kv_heads", shapes.n_kv_heads...);
  visit("vocab_size", shapes.vocab_size...);
  visit("ffn_dim_multiplier", shapes.ffn_dim_multiplier...);
  visit("multiple_of", shapes.multiple_of...);
  visit("norm_eps", shapes.norm_eps...);
  visit("rope_theta", shapes.rope_theta...);
  visit("use_scaled_rope", shapes.use_scaled_rope...);
  visit("seq_len", shapes.seq_len...);
}

// ShapeFromJson reads a valid shape from an object of sizes, or from a preset's name.
absl::StatusOr<Shape> ShapeFromJson(const Json& params);
absl::StatusOr<Profile> ProfileFromJson(const Json& profile);

JsonObject RoundToJson(const RoundFile& file);
JsonObject ShapeToJson(const Shape& shape);

}  // namespace spherepow
