#include "epoch/intake.h"

#include <algorithm>

#include "common/base/text.h"
#include "epoch/rules.h"

namespace spherepow::epoch {

void Intake::Add(std::span<const int64_t> nonces, std::span<const double> distances,
                 std::string_view claimed_arithmetic) {
  if (nonces.size() != distances.size()) {
    Drop(std::max(std::ssize(nonces), std::ssize(distances)), "lists of unequal length");
    return;
  }
  if (claimed_arithmetic != arithmetic) {
    Drop(std::ssize(nonces), "the arithmetic " + Quoted(claimed_arithmetic));
    return;
  }
  for (size_t i = 0; i < nonces.size(); ++i) {
    if (!split.Contains(nonces[i])) {
      Drop(1, "a nonce that it was not given");
    } else if (!IsAdmissible({nonces[i], distances[i]}, r_target)) {
      Drop(1, "a distance that is not from 0 to below r_target");
    } else if (proofs.contains(nonces[i])) {
      ++repeats;
    } else if (*room == 0) {
      Drop(1, "more proofs than --max-proofs allows");
    } else {
      proofs.emplace(nonces[i], distances[i]);
      --*room;
    }
  }
}

void Intake::Drop(int64_t count, std::string_view reason) {
  if (dropped == 0 && count > 0) first_reason = reason;
  dropped += count;
}

}  // namespace spherepow::epoch
