// A fixture that audits simulated cards, on a simulated clock.
#pragma once

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "audit/auditor.h"
#include "audit/reasons.h"
#include "audit/replay.h"
#include "tests/audit/simulated_cards.h"
#include "tests/support/status.h"

namespace spherepow::testing {

using Cards = std::vector<SimulatedCard>;

// EightWith returns eight cards. The card cuda:5 is `odd`, and the others are healthy H100s.
inline Cards EightWith(const SimulatedCard& odd) {
  Cards cards(8);
  cards[5] = odd;
  return cards;
}

class CardAudit : public ::testing::Test, protected SimulatedFleet {
 protected:
  CardAudit() {
    plan_.window.shape = *PresetShape("audit");
    plan_.window.timing.clock = &clock;
    plan_.memory.check = CheckSimulatedChain;
    plan_.memory.threads = 1;
  }

  ProverWithCards& Add(const char* claim, const Cards& cards, const CardBehaviour& behaviour = {}) {
    const std::string name = absl::StrCat("gpu-", plan_.hosts.size() + 1);
    fleet.participants.push_back({name, {}});
    plan_.hosts.push_back(
        {name, *claim == '\0' ? audit::Claim() : audit::ParseClaim("", claim).value()});
    return AddProver(cards, behaviour);
  }

  // AddProver gives another prover to the host that was added last.
  ProverWithCards& AddProver(const Cards& cards, const CardBehaviour& behaviour = {}) {
    const auto prover = std::make_shared<ProverWithCards>(cards, behaviour, clock);
    fleet.participants.back().links.push_back(
        std::make_shared<fleet::Link>(absl::StrCat("10.0.0.", ++addresses, ":7460"), prover));
    return *prover;
  }

  // Perform runs the audit, converts its record to text, and parses that text into `audit_`. The
  // parsed record must pass the checks of a replay.
  void Perform() {
    audit_ = audit::ParseAudit(RecordText(audit::RunAudit(plan_, fleet, key_).value())).value();
    EXPECT_OK(CheckAudit(audit_, key_.public_key()));
    EXPECT_OK(CheckWalks(audit_, plan_.memory, 5));
  }

  const audit::CardFinding& card(size_t host, size_t index = 0) const {
    return audit_.hosts.at(host).cards.at(index).finding;
  }

  // Expect checks one host's results. `cards` has one letter for each card: p (pass), s (slow), S
  // (short), f (faulty), F (fraud), d (down) or i (inconclusive).
  void Expect(size_t host, audit::Result result, const std::string& cards,
              const char* reason) const {
    SCOPED_TRACE(absl::StrCat("host ", host, ": ", ReasonFor(audit_, host)));
    std::string letters;
    for (const audit::Card& each : audit_.hosts[host].cards)
      letters += "FSfsdip"[static_cast<int>(each.finding.result)];
    EXPECT_STREQ(ResultName(audit_.hosts[host].finding.result), ResultName(result));
    EXPECT_EQ(letters, cards);
    EXPECT_THAT(ReasonFor(audit_, host), ::testing::HasSubstr(reason));
  }

  absl::Status SignAgainAndCheck(const std::function<void(audit::Audit&)>& change) const {
    audit::Audit audit = audit_;
    change(audit);
    audit.signature = *key_.Sign(SignedText(audit));
    SP_RETURN_IF_ERROR(CheckAudit(audit, key_.public_key()));
    return CheckWalks(audit, plan_.memory, 5);
  }

  const fleet::SigningKey key_ = *fleet::SigningKey::Generate();
  audit::AuditPlan plan_;
  audit::Audit audit_;
};

}  // namespace spherepow::testing
