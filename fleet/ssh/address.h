// An address of the form ssh://[USER@]HOST[:PORT].
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spherepow::fleet::ssh {

inline constexpr std::string_view kScheme = "ssh://";

// No part of an Address begins with a dash, or has a character that is special to a shell. It would
// not be safe to allow such characters and quote them. If the user's ssh configuration has a
// ProxyCommand, ssh pastes the parts into that shell command without our quotes.
struct Address {
  std::string user = {};  // If this is empty, the user's ssh configuration decides.
  std::string host = {};  // An IPv6 address has no brackets here.
  int port = 0;           // If this is 0, the user's ssh configuration decides.

  // Key returns a string for comparing addresses. Two spellings of the same login have the same
  // key.
  std::string Key() const;
};

bool HasScheme(std::string_view text);

// ParseAddress reads an ssh:// address. A bad one gives InvalidArgument, which names `field`.
absl::StatusOr<Address> ParseAddress(std::string_view field, std::string_view text);

}  // namespace spherepow::fleet::ssh
