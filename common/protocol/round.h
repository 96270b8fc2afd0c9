// A round: all that decides a nonce's distance and whether it is a proof.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/protocol/shape.h"

namespace spherepow {

enum class Profile {
  kGonka,   // The network's protocol.
  kSealed,  // Unit gains, and a permutation seeded by the final residual stream.
};

std::string ProfileName(Profile profile);
absl::StatusOr<Profile> ParseProfile(std::string_view name);

// The longest block hash or public key, in bytes.
inline constexpr size_t kMaxTextBytes = 4096;

struct Round {
  std::string block_hash;  // Opaque UTF-8, never decoded or case-folded.
  int64_t block_height = 0;
  std::string public_key;  // Opaque UTF-8 too.
  double r_target = 0;
  Shape shape;
  Profile profile = Profile::kGonka;

  friend bool operator==(const Round&, const Round&) = default;
};

// A nonce and the distance claimed for it.
struct Proof {
  int64_t nonce = 0;
  double distance = 0;

  friend bool operator==(const Proof&, const Proof&) = default;
};

// InvalidArgument naming `field` unless `text` is UTF-8 of 1 to kMaxTextBytes bytes.
absl::Status ValidateText(const char* field, std::string_view text);

// InvalidArgument naming the field, its value and what is allowed.
absl::Status ValidateRound(const Round& round);

}  // namespace spherepow
