// What a user takes to a dispute: one host's extract, its names, and the next step.
#include "audit/extract.h"
#include "audit/printing.h"
#include "audit/report/report.h"
#include "audit/standing.h"
#include "common/base/version.h"
#include "tests/audit/card_audit.h"

namespace spherepow::testing {
namespace {

using namespace audit;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Dispute : public CardAudit {
 protected:
  Dispute() { plan_.window.timing.window = absl::Seconds(8); }
};

TEST_F(Dispute, AnExtractReplaysAndNamesNoOtherMachine) {
  fleet.panel.voters[0].address = "gpu-1:7470";
  Add("H100", Cards(1), {.forward = {.hostname = "first-node"}});
  Add("2xH100", {{}, {.tops = 700}}, {.forward = {.hostname = "second-node"}});
  Add("H100", Cards(1));
  Perform();
  const std::string text = RecordText(Extract(audit_, 1));
  const Audit extract = ParseAudit(text).value();
  EXPECT_OK(CheckAudit(extract, key_.public_key()));
  EXPECT_OK(CheckWalks(extract, plan_.memory, 5));
  EXPECT_EQ(ReasonFor(extract, 0), ReasonFor(audit_, 1));
  EXPECT_EQ(extract.hosts.at(0).cards.at(1).finding.result, Result::kSlow);

  const std::string html = HtmlReport(Summarise(extract), "extract.json");
  for (const std::string& shown : {text, html}) {
    EXPECT_THAT(shown, AllOf(HasSubstr("gpu-2"), HasSubstr("second-node"), HasSubstr(Version()),
                             HasSubstr(audit_.window().start_time.substr(0, 10))));
    for (const char* other : {"gpu-1", "gpu-3", "first-node", "10.0.0.1:", "10.0.0.3:"})
      EXPECT_THAT(shown, Not(HasSubstr(other)));
  }
  EXPECT_THAT(html, HasSubstr("one of 3 hosts"));
}

TEST_F(Dispute, AnExtractThatIsChangedDoesNotReplay) {
  Add("H200", Cards(1));
  Add("H100", Cards(1));
  Perform();
  Audit extract = Extract(audit_, 0);
  extract.hosts[0].name = "gpu-2";
  EXPECT_THAT(CheckAudit(extract, key_.public_key()),
              Fails(absl::StatusCode::kDataLoss, "changed"));
}

TEST_F(Dispute, EachResultButAPassSaysWhatToDoNext) {
  Add("H100", Cards(1));
  Add("2xH100", {{}, {.fakes_proofs = true}});
  Add("H200", Cards(1));
  Add("H100", {{.obstacle = Obstacle::kOccupied}});
  Add("H100", {{.faulty = true}});
  Add("H100", {{.tops = 700}});
  Add("H100", Cards(1), {.forward = {.down_from = absl::ZeroDuration()}});
  Add("H100", Cards(1), {.knows_memory = false});
  Perform();
  const Summary summary = Summarise(audit_);
  EXPECT_EQ(summary.hosts[0].next_step, "");
  const char* steps[] = {"--for",      "Check the claim", "Stop the other programs", "out of use",
                         "still slow", "can reach it",    "nothing against"};
  for (size_t i = 0; i < std::size(steps); ++i) {
    EXPECT_THAT(summary.hosts[i + 1].next_step, HasSubstr(steps[i]));
    EXPECT_THAT(ResultTable(summary, 200), HasSubstr(steps[i]));
    EXPECT_THAT(HostsToJson(summary)[i + 1].ToString(), HasSubstr(steps[i]));
    EXPECT_THAT(HtmlReport(summary, ""), HasSubstr(steps[i]));
  }
  EXPECT_THAT(ExtractCommand(summary, "a.json"), ::testing::EndsWith(" --extract gpu-2"));
}

TEST_F(Dispute, AStandingAuditsReportShowsItsHistory) {
  ProverWithCards& prover = Add("H100", {{.tops = 700}});
  StandingHistory history;
  Perform();
  EXPECT_THAT(HtmlReport(history.Add(audit_), ""), Not(HasSubstr("Over time")));
  prover.Change(Cards(1));
  Perform();
  EXPECT_THAT(HtmlReport(history.Add(audit_), ""),
              AllOf(HasSubstr("GPU audit: 1 pass"), HasSubstr("Over time, in 2 windows"),
                    HasSubstr("<strong>slow</strong>")));
}

}  // namespace
}  // namespace spherepow::testing
