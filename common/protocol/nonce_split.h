// Several provers, called nodes, can share a round. These types say which nonces each node tries.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"

namespace spherepow {

// A node's nonces begin at node_id, and go up in steps of node_count for as long as they fit an
// int64_t. A nonce's position in that series is its index. For example, node 1 of 3 has the nonces
// 1, 4, 7 and so on, and their indexes are 0, 1, 2 and so on.
struct NodeNonces {
  int64_t node_id = 0;     // The id is at least 0, and may exceed node_count.
  int64_t node_count = 1;  // The count is at least 1.

  int64_t NonceAt(int64_t index) const { return node_id + node_count * index; }
  std::optional<int64_t> IndexOf(int64_t nonce) const;

  friend auto operator<=>(const NodeNonces&, const NodeNonces&) = default;
};

// A NonceSplit is the nonces that one node tries in a round.
struct NonceSplit {
  NodeNonces node = {};
  std::optional<int64_t> limit = {};  // If set, the node tries only its first `limit` nonces.

  int64_t size() const;
  bool Contains(int64_t nonce) const;

  friend bool operator==(const NonceSplit&, const NonceSplit&) = default;
};

// ValidateSplit returns InvalidArgument for a bad split, and names the field.
absl::Status ValidateSplit(const NonceSplit& split);

}  // namespace spherepow
