// A round's digest ties a batch of proofs to its round. So a caller who states the wrong round gets
// an error, and not a false verdict of fraud.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "common/protocol/round.h"
#include "common/protocol/sha256.h"

namespace spherepow {

// RoundHash returns the round's digest as bytes, and RoundDigest returns it in hexadecimal. Provers
// and verifiers of different versions must compute the same digest (protocol §10).
Digest RoundHash(const Round& round);
inline std::string RoundDigest(const Round& round) { return Hex(RoundHash(round)); }

// CheckRoundDigest accepts the digest of `round`, or an empty string. For any other digest it
// returns InvalidArgument.
absl::Status CheckRoundDigest(std::string_view digest, const Round& round);

}  // namespace spherepow
