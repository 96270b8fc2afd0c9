#include "prover/nonces.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace spherepow {
namespace {

absl::Status CheckAtLeast(const char* field, int64_t value, int64_t least) {
  if (value >= least) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(field, " is ", value, "; it must be at least ", least));
}

}  // namespace

std::optional<int64_t> NodeNonces::IndexOf(int64_t nonce) const {
  if (nonce < node_id || (nonce - node_id) % node_count != 0) return std::nullopt;
  return (nonce - node_id) / node_count;
}

int64_t NonceSplit::size() const {
  const int64_t last_index = std::min((INT64_MAX - node.node_id) / node.node_count, INT64_MAX - 1);
  return std::min(last_index + 1, limit.value_or(INT64_MAX));
}

bool NonceSplit::Contains(int64_t nonce) const {
  return node.IndexOf(nonce).value_or(INT64_MAX) < size();
}

absl::Status ValidateSplit(const NonceSplit& split) {
  SP_RETURN_IF_ERROR(CheckAtLeast("node_id", split.node.node_id, 0));
  SP_RETURN_IF_ERROR(CheckAtLeast("node_count", split.node.node_count, 1));
  return CheckAtLeast("nonce_limit", split.limit.value_or(0), 0);
}

NonceQueue::NonceQueue(const NonceSplit& split, FinishedRanges finished)
    : split_(split),
      finished_(finished[split.node]),
      others_(std::move(finished)),
      waiting_(finished_.MissingBelow(split.size())) {
  others_.erase(split.node);
}

std::vector<int64_t> NonceQueue::Take(int64_t count) {
  std::vector<int64_t> nonces;
  while (std::ssize(nonces) < count && !waiting_.empty()) {
    const int64_t index = waiting_.PopLowest();
    const int64_t nonce = split_.node.NonceAt(index);
    if (FinishedUnderAnotherSplit(nonce)) {
      finished_.Add(index);
    } else {
      nonces.push_back(nonce);
    }
  }
  return nonces;
}

bool NonceQueue::FinishedUnderAnotherSplit(int64_t nonce) const {
  return std::ranges::any_of(others_, [nonce](const auto& other) {
    const std::optional<int64_t> index = other.first.IndexOf(nonce);
    return index && other.second.Contains(*index);
  });
}

}  // namespace spherepow
