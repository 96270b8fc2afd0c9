// A round holds everything that is needed to compute a nonce's distance and to tell whether the
// nonce is a proof.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/protocol/shape.h"

namespace spherepow {

enum class Profile {
  kGonka,   // The protocol of Gonka's network.
  kSealed,  // Every gain is 1, and the final residual stream seeds the logits' permutation.
};

std::string ProfileName(Profile profile);
absl::StatusOr<Profile> ParseProfile(std::string_view name);

// The longest block hash or public key, in bytes.
inline constexpr size_t kMaxTextBytes = 4096;

struct Round {
  std::string block_hash;  // The hash is UTF-8 text that is used exactly as given.
  int64_t block_height = 0;
  std::string public_key;  // The key is UTF-8 text too, and is also used as given.
  double r_target = 0;
  Shape shape;
  Profile profile = Profile::kGonka;

  friend bool operator==(const Round&, const Round&) = default;
};

// A Proof is a nonce and the distance claimed for it.
struct Proof {
  int64_t nonce = 0;
  double distance = 0;

  friend bool operator==(const Proof&, const Proof&) = default;
};

// ValidateText accepts UTF-8 of 1 to kMaxTextBytes bytes. For any other text, the error is
// InvalidArgument and names `field`.
absl::Status ValidateText(const char* field, std::string_view text);

// ValidateRound returns InvalidArgument for a bad round. The message names the field, its value and
// what is allowed.
absl::Status ValidateRound(const Round& round);

}  // namespace spherepow
