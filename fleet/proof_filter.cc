#include "fleet/proof_filter.h"

#include "common/base/text.h"
#include "fleet/rules.h"

namespace spherepow::fleet {

void ProofFilter::Add(std::span<const Proof> claims, std::string_view claimed_arithmetic,
                      bool in_time, std::span<const uint32_t> devices) {
  if (claimed_arithmetic != arithmetic) {
    Drop(std::ssize(claims), "the arithmetic " + Quoted(claimed_arithmetic));
    return;
  }
  for (size_t i = 0; i < claims.size(); ++i) {
    const Proof& claim = claims[i];
    const size_t device = i < devices.size() && devices[i] < kMostDevices ? devices[i] : 0;
    if (!split.Contains(claim.nonce)) {
      Drop(1, "a nonce that it was not given");
    } else if (!IsAdmissible(claim, r_target)) {
      Drop(1, "a distance that is not from 0 to below r_target");
    } else if (proofs.contains(claim.nonce)) {
      ++repeats;
    } else if (!in_time) {
      ++late;
      ++device_late[device];
    } else if (*room == 0) {
      cut_off = true;
      Drop(1, "more proofs than --max-proofs allows");
    } else {
      proofs.emplace(claim.nonce, claim.distance);
      --*room;
      ++device_proofs[device];
      if (device > 0) later_devices.emplace(claim.nonce, device);
    }
  }
}

size_t ProofFilter::DeviceOf(int64_t nonce) const {
  const auto found = later_devices.find(nonce);
  return found == later_devices.end() ? 0 : found->second;
}

void ProofFilter::Drop(int64_t count, std::string_view reason) {
  if (dropped == 0 && count > 0) first_reason = reason;
  dropped += count;
}

}  // namespace spherepow::fleet
