#include "prover/backlog.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "common/base/text.h"

namespace spherepow {

void Backlog::Add(std::span<const int64_t> nonces) {
  for (const int64_t nonce : nonces) waiting_.push_back({nonce, std::nullopt});
}

void Backlog::DropUncomputed() {
  std::erase_if(waiting_, [](const Computation& next) { return !next.first_result; });
}

std::vector<int64_t> Backlog::Peek(int64_t offset, int64_t count) const {
  std::vector<int64_t> nonces;
  for (int64_t i = offset; i < std::min(offset + count, waiting()); ++i) {
    nonces.push_back(waiting_[i].nonce);
  }
  return nonces;
}

absl::StatusOr<int64_t> Backlog::Record(std::span<const double> distances) {
  const int64_t results_before = std::ssize(results_);
  for (const double distance : distances) {
    const auto [nonce, first_result] = waiting_.front();
    waiting_.pop_front();
    if (!first_result) {
      if (distance < recheck_below_) {
        waiting_.push_back({nonce, distance});
        unconfirmed_.push_back(taken_ + std::ssize(results_));
      }
      results_.push_back({nonce, distance});
    } else if (distance == *first_result) {
      unconfirmed_.pop_front();
    } else {
      return absl::DataLossError(
          absl::StrFormat("the proof of nonce %d had the distance %s, and on a recheck %s", nonce,
                          ShortestDecimal(*first_result), ShortestDecimal(distance)));
    }
  }
  return std::ssize(results_) - results_before;
}

std::vector<Proof> Backlog::TakeReady() {
  const int64_t end = unconfirmed_.empty() ? checked_ : std::min(checked_, unconfirmed_.front());
  std::vector<Proof> ready(results_.begin(), results_.begin() + (end - taken_));
  results_.erase(results_.begin(), results_.begin() + std::ssize(ready));
  taken_ = end;
  return ready;
}

}  // namespace spherepow
