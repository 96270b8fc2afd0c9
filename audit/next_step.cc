#include "audit/next_step.h"

#include <algorithm>

#include "audit/finding.h"
#include "audit/memory/finding.h"

namespace spherepow::audit {
namespace {

// A card under full load is usually held at its power limit, so only heat counts here.
bool HasSlowCardThatIsHot(const Host& host) {
  for (size_t c = 0; c < host.cards.size(); ++c) {
    if (host.cards[c].finding.result == Result::kSlow &&
        host.devices[c].throttling == "temperature")
      return true;
  }
  return false;
}

}  // namespace

std::string NextStepFor(const Audit& audit, size_t i) {
  const Host& host = audit.hosts[i];
  const Result result = host.finding.result;
  if (result == Result::kPass) return "";
  if (result == Result::kFraud && audit.burn_in_windows == 0) {
    return NextStepFor(result) +
           " A card that miscomputes can send false proofs too. A burn-in (--for 30m) calls such a "
           "card faulty.";
  }
  if (result == Result::kFraud || result == Result::kFaulty) return NextStepFor(result);
  if (std::ranges::any_of(JudgeMemory(audit, i), &MemoryFinding::occupied)) {
    return "Stop the other programs that use the host's GPUs, and audit again. If they are not "
           "yours, the provider shares the card with somebody else.";
  }
  if (!host.unusable_gpus.empty()) {
    return "Mend what keeps the prover from using the GPU, and audit again.";
  }
  if (result == Result::kSlow && HasSlowCardThatIsHot(host)) {
    return "The card reports that heat slows it down. Send the provider this host's evidence, and "
           "ask it to check the cooling.";
  }
  if (result != Result::kDown && host.claim.tops > 1 && audit.format > 1 && ComputesOnCpu(host)) {
    return "The prover found no GPU. See whether nvidia-smi lists one on the host. If it does not, "
           "send the provider this host's evidence.";
  }
  return NextStepFor(result);
}

std::string NextStepFor(Result result) {
  switch (result) {
    case Result::kFraud:
      return "Do not trust this host's results, and send the provider its evidence.";
    case Result::kShort:
      return "Check the claim against your order. If the claim is right, send the provider this "
             "host's evidence, and ask for the cards that you pay for.";
    case Result::kFaulty:
      return "Take the card out of use, since its results may be wrong. Send the provider this "
             "host's evidence, and ask for another card.";
    case Result::kSlow:
      return "Make sure that no other program uses the host's GPUs, and audit again. If it is "
             "still slow, send the provider this host's evidence.";
    case Result::kDown:
      return "Check that the host is running and that you can reach it, and audit again.";
    case Result::kInconclusive:
      return "This result says nothing against the host. Remove the cause if the reason names one, "
             "and audit again.";
    case Result::kPass:
      break;
  }
  return "";
}

}  // namespace spherepow::audit
