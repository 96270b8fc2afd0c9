// Whole audits of simulated cards, and what is made of them.
#include "audit/auditor.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "audit/finding.h"
#include "audit/metrics.h"
#include "audit/printing.h"
#include "audit/reasons.h"
#include "audit/replay.h"
#include "audit/report/report.h"
#include "common/protocol/profile.h"
#include "fleet/replay.h"
#include "tests/fleet/simulated_fleet.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using namespace audit;
using enum Result;
using absl::Seconds;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr auto kFalse = absl::StatusCode::kDataLoss;

class Auditor : public ::testing::Test, protected SimulatedFleet {
 protected:
  Auditor() {
    plan_.window.shape = *PresetShape("audit");
    plan_.window.timing.clock = &clock;
    plan_.memory.wanted = false;  // cards_test.cc has the proof of memory.
  }

  // A host that does `tops`.
  void Add(const std::string& name, const char* claim, double tops, Behaviour behaviour = {}) {
    behaviour.rate = tops * 1e12 / OperationsPerNonce(plan_.window.shape, Profile::kSealed);
    Join(name, behaviour);
    plan_.hosts.push_back({name, *claim == '\0' ? Claim() : ParseClaim("", claim).value()});
  }

  // Through its file, which must replay.
  void Perform() {
    const Audit audit = RunAudit(plan_, fleet, key_).value();
    audit_ = ParseAudit(RecordText(audit)).value();
    EXPECT_OK(CheckAudit(audit_, key_.public_key()));
  }

  const Finding& finding(size_t host) const { return audit_.hosts.at(host).finding; }

  void Expect(size_t host, Result result, const char* reason) const {
    EXPECT_STREQ(ResultName(finding(host).result), ResultName(result)) << audit_.hosts[host].name;
    EXPECT_THAT(ReasonFor(audit_, host), HasSubstr(reason));
  }

  const fleet::SigningKey key_ = *fleet::SigningKey::Generate();
  AuditPlan plan_;
  Audit audit_;
};

TEST_F(Auditor, ByDefaultProves95PercentOfACardWithFewProofsWhateverItsLoadTakes) {
  Add("one card", "1300TOPS", 1300, {.load_time = Seconds(20)});
  Add("no claim", "", 650);
  Perform();
  for (const auto& [host, tops] : {std::pair{0, 1300}, {1, 650}}) {
    Expect(host, kPass, "It proved at least");
    EXPECT_GT(finding(host).tops_low, 0.95 * tops);
    EXPECT_NEAR(finding(host).tops, tops, 0.03 * tops);
    EXPECT_NEAR(audit_.entry(host).delivered, kWantedProofs, 1000);
  }
}

TEST_F(Auditor, AHostThatWasBusyStillLoadsBeforeTheWindow) {
  Add("busy", "100TOPS", 100, {.load_time = Seconds(15), .handover = Seconds(1)});
  Perform();
  Expect(0, kPass, "It proved at least");
}

TEST_F(Auditor, EachKindOfHostGetsItsResult) {
  Add("slow", "200TOPS", 100);
  Add("idle", "100TOPS", 0);
  Add("dead", "100TOPS", 100, {.down_from = {}});
  Add("dies", "100TOPS", 100, {.down_from = Seconds(10)});
  Add("freezes", "100TOPS", 100,
      {.down_from = Seconds(2), .down_until = Seconds(9), .freezes = true});
  Add("stumbles", "100TOPS", 100, {.down_from = Seconds(2), .down_until = Seconds(2.3)});
  Add("pads", "100TOPS", 90, {.fake_share = 0.1});
  Add("quits", "100TOPS", 100,
      {.quits = [](int64_t proofs, double, double) { return proofs > 9; }});
  Add("idle without a claim", "", 0);
  Perform();
  Expect(0, kSlow, "under the bar of 180");
  Expect(1, kSlow, "delivered no proof");
  Expect(2, kDown, "down for 100% of the window, and proved nothing (prover \"10.0.0.1:3\": UNAVA");
  Expect(3, kDown, "down for 50%");
  Expect(4, kDown, "did not answer");
  Expect(5, kPass, "it was down for 0.");
  Expect(6, kFraud, "of the 400 proofs that were recomputed are false");
  Expect(7, kSlow, "ended its search");
  Expect(8, kInconclusive, "delivered no proof");
  EXPECT_EQ(finding(6).tops, 0);
  EXPECT_EQ(CountResults(Summarise(audit_)), "1 pass, 3 slow, 3 down, 1 fraud, 1 inconclusive");
}

TEST_F(Auditor, AHostCannotPassOnGpusThatItBorrowsAfterTheWindow) {
  // Seven cards of 100 TOPS come free when the window closes.
  Add("borrows", "100TOPS", 700,
      {.stop_delay = Seconds(5),
       .down_from = Seconds(0.5),
       .down_until = Seconds(20),
       .freezes = true});
  Perform();
  EXPECT_NE(finding(0).result, kPass);
  EXPECT_LT(finding(0).tops, 700 * 1.5 / 20);
  EXPECT_THAT(HtmlReport(Summarise(audit_), "record.json"), HasSubstr("at most 5% more"));
}

TEST_F(Auditor, ABlipDoesNotHideASlowHost) {
  Add("a", "100TOPS", 10, {.down_from = Seconds(10), .down_until = Seconds(10.3)});
  Perform();
  Expect(0, kSlow, "it was down for 0.");
}

TEST_F(Auditor, AHostThatIsNotHeardToTheEndIsSlowOnlyWithThatTimeCredited) {
  Add("honest", "100TOPS", 100, {.cut_from = Seconds(17.2)});
  Add("slow", "100TOPS", 50, {.cut_from = Seconds(17.2)});
  Perform();
  Expect(0, kDown, "down for 1");
  Expect(1, kSlow, "under the bar");
  EXPECT_GT(finding(0).tops_high, 100);
}

TEST_F(Auditor, APauseOfTheAuditorBlamesNobodyAndCreditsNothing) {
  Delay(plan_.window.timing, Seconds(5), Seconds(20));
  Add("honest", "100TOPS", 100, {.cut_from = Seconds(5.3), .cut_until = Seconds(25)});
  Add("half", "100TOPS", 50, {.cut_from = Seconds(5.3), .cut_until = Seconds(25)});
  Perform();
  for (const int host : {0, 1}) {
    Expect(host, kInconclusive, "the auditor was paused");
    EXPECT_EQ(Uptime(audit_, host), 1);
  }
  EXPECT_LT(finding(1).tops, 50);
}

TEST_F(Auditor, ProofsThatAreCutOffOrHeldUpLeaveNoUpperEnd) {
  plan_.window.max_proofs = 2 * kWantedProofs;
  Add("cut off", "20TOPS", 500);
  Add("thin link", "100TOPS", 100, {.message_size = 100});
  Add("long batches", "100TOPS", 100, {.batch = Seconds(11)});
  Add("drops a batch", "100TOPS", 100, {.batch = Seconds(11), .drops_batch = true});
  Perform();
  Expect(0, kPass, "--max-proofs");
  EXPECT_EQ(finding(0).tops_high, HUGE_VAL);
  EXPECT_THAT(HostsToJson(Summarise(audit_))[0].ToString(), HasSubstr(R"("tops_high":null)"));
  EXPECT_THAT(HtmlReport(Summarise(audit_), ""), HasSubstr(" or more"));
  Expect(1, kInconclusive, "held up");
  EXPECT_EQ(finding(1).tops_high, HUGE_VAL);
  Expect(2, kInconclusive, "came after the grace");
  EXPECT_GT(finding(2).tops_high, 100);
  Expect(3, kInconclusive, "batches so long");
  EXPECT_GT(finding(3).tops_high, 100);
}

TEST_F(Auditor, AHostThatKeepsTheAuditWaitingGetsAWarning) {
  Add("decoy", "100TOPS", 100, {.load_time = Seconds(30), .down_from = absl::Milliseconds(1)});
  Add("prompt", "100TOPS", 100, {.load_time = Seconds(1)});
  Perform();
  EXPECT_NEAR(audit_.hosts[0].ready_seconds, 30, 0.5);
  using ::testing::ElementsAre;
  EXPECT_THAT(WarningsFor(audit_), ElementsAre(ElementsAre(HasSubstr("took 30 s")), ElementsAre()));
  EXPECT_THAT(HtmlReport(Summarise(audit_), ""), HasSubstr("Ready after</dt><dd>30."));
}

TEST_F(Auditor, AGpuThatCannotBeUsedIsNamedAndNeitherPassesNorIsSlow) {
  DeviceStatus cpu;
  cpu.device = "cpu";
  const Behaviour fell_back = {.devices = {cpu}, .unusable_gpus = {"NVIDIA GPU: error 803"}};
  Add("claimed", "100TOPS", 1, fell_back);
  Add("unclaimed", "", 1, fell_back);
  Add("has others", "100TOPS", 100, {.unusable_gpus = {"Intel GPU: no driver"}});
  Perform();
  for (const int host : {0, 1})
    Expect(host, kInconclusive, "on its CPU. It cannot use NVIDIA GPU: error 803");
  Expect(2, kPass, "It proved");
  EXPECT_THAT(HtmlReport(Summarise(audit_), ""),
              ::testing::AllOf(HasSubstr("error 803"), HasSubstr("no driver")));
}

TEST_F(Auditor, AnOutageDoesNotHideThatAGpuCouldNotBeUsed) {
  Add("a", "2x(1330TOPS)", 100,
      {.down_from = absl::Milliseconds(1), .unusable_gpus = {"NVIDIA GPU: lost"}});
  Perform();
  EXPECT_NE(finding(0).result, kShort);
  EXPECT_THAT(ReasonFor(audit_, 0), HasSubstr("NVIDIA GPU: lost"));
}

TEST_F(Auditor, AnIntervalThatHoldsTheBarIsInconclusive) {
  plan_.window.sample_size = 10;
  Add("a", "100TOPS", 100);
  Perform();
  Expect(0, kInconclusive, "the bar of 90.0 lies between");
}

TEST_F(Auditor, ItsOwnTroubleIsNoAccusation) {
  struct Broken final : VerifierApi {
    Call<Verdict> BeginVerify(const VerifyRequest&, absl::Duration) const override {
      return [](absl::Duration) { return absl::ResourceExhaustedError("no memory"); };
    }
  };
  fleet.panel.clients = {std::make_shared<Broken>()};
  Add("a", "100TOPS", 100);
  Perform();
  Expect(0, kInconclusive, "no memory");
  EXPECT_EQ(finding(0).tops_low, 0);
}

TEST_F(Auditor, AReplayCatchesAChangedFileAndASignerWhoLies) {
  Add("slow", "20TOPS", 10);
  Add("able", "10TOPS", 10);
  Perform();
  for (const auto& [from, to] : {std::pair{R"("result":"slow")", R"("result":"pass")"},
                                 {R"("claim":"20TOPS")", R"("claim":"10TOPS")"},
                                 {R"("name":"")", R"("name":"H200")"}}) {
    const Audit changed = ParseAudit(absl::StrReplaceAll(RecordText(audit_), {{from, to}})).value();
    EXPECT_THAT(CheckAudit(changed, key_.public_key()),
                Fails(kFalse, "changed since it was signed"));
  }
  const std::pair<const char*, std::function<void(Audit&)>> lies[] = {
      {"does not follow", [](Audit& a) { a.hosts[0].finding.result = kPass; }},
      {"does not follow", [](Audit& a) { a.hosts[1].finding.tops_low *= 1.001; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[1].claim.tops = 20; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[1].claim.text = "8xH100 GPUs!"; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[1].claim.estimated = true; }},
      {"r_target does not fit", [](Audit& a) { a.hosts[1].claim = *ParseClaim("", "900TOPS"); }},
      {"a count", [](Audit& a) { a.evidence.windows[0].entries[0].count = 1'000'000'000; }},
      {"more than the window", [](Audit& a) { a.evidence.windows[0].entries[0].seconds = 70; }},
      {"another format", [](Audit& a) { a.evidence.terms.format = 2; }},
      {"does not follow", [](Audit& a) { a.tolerance = 0.6; }},
      {"tolerance", [](Audit& a) { a.tolerance = 1; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[0].claim.tops = 0; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[1].claim.text = "11TOPS"; }},
      {"does not fit its claim", [](Audit& a) { a.hosts[1].claim.text = "8xH100"; }},
      {"there twice", [](Audit& a) { a.hosts[0].name = a.hosts[1].name; }},
      {"not one window", [](Audit& a) { a.hosts.pop_back(); }},
      {"not sealed", [](Audit& a) { a.evidence.terms.profile = Profile::kGonka; }},
      {"less than the window", [](Audit& a) { a.evidence.windows[0].entries[0].seconds = 7; }}};
  for (const auto& [complaint, change] : lies) {
    Audit audit = audit_;
    change(audit);
    audit.evidence.signature = *key_.Sign(SignedText(audit.evidence));
    audit.signature = *key_.Sign(SignedText(audit));
    EXPECT_THAT(CheckAudit(audit, key_.public_key()), Fails(kFalse, complaint));
  }
}

TEST_F(Auditor, ASmallerSampleStillFindsTheFraudAgain) {
  Add("able", "10TOPS", 10);
  Add("pads", "100TOPS", 100, {.fake_share = 0.05});
  Perform();
  Expect(1, kFraud, "are false");
  std::vector<size_t> sizes;
  const auto verify = [&](const VerifyRequest& request) {
    sizes.push_back(request.proofs.size());
    return SimulatedVerdict(request);
  };
  EXPECT_OK(CheckVerdicts(audit_.evidence.terms, audit_.window(), verify, 3));
  EXPECT_OK(CheckVerdicts(audit_.evidence.terms, audit_.window(), verify));
  EXPECT_THAT(sizes, ::testing::ElementsAre(3, 1, 400, 400));
}

TEST_F(Auditor, AnUnknownReadingIsLeftOutOfTheReportAndTheRecord) {
  DeviceStatus device;
  device.reported = {.power_watts = 11};
  Add("a", "10TOPS", 10, {.devices = {device}});
  Perform();
  EXPECT_THAT(HtmlReport(Summarise(audit_), "r.json"),
              ::testing::AllOf(HasSubstr("11 W"), Not(HasSubstr("W of"))));
  EXPECT_THAT(HostsToJson(Summarise(audit_))[0].ToString(), Not(HasSubstr("temperature")));
  ASSERT_OK_AND_ASSIGN(const Audit read, ParseAudit(RecordText(audit_)));
  EXPECT_EQ(read.hosts[0].devices[0].power_watts, 11);
  EXPECT_EQ(read.hosts[0].devices[0].power_limit_watts, std::nullopt);
  EXPECT_EQ(RecordText(read), RecordText(audit_));
}

TEST_F(Auditor, AHostsTextStaysTextAndASharedUuidIsFlagged) {
  DeviceStatus device;
  device.hardware = "<img src=x>\x1b[2J" + std::string(9000, 'x');
  device.reported = {.uuid = "GPU-<b>", .power_watts = std::nan(""), .temperature_celsius = 71};
  Add("<script>\"a\"&$1\x1b", "10TOPS", 10, {.devices = std::vector(1000, device)});
  Add("b", "10TOPS", 10, {.devices = {device}});
  Add("c", "10TOPS", 10);
  Perform();
  EXPECT_EQ(audit_.hosts[0].devices.size(), 64);
  const std::string html = HtmlReport(Summarise(audit_), "it's <here>.json");
  EXPECT_THAT(html, HasSubstr("&lt;script&gt;&quot;a&quot;&amp;$1"));
  EXPECT_THAT(html,
              HasSubstr("--replay &#39;it&#39;\\&#39;&#39;s &lt;here&gt;.json&#39; --signer"));
  for (const char* forbidden : {"<script", "<img", "http:", "https:", "url("}) {
    EXPECT_THAT(html, Not(HasSubstr(forbidden)));
  }
  EXPECT_LT(html.size(), 80'000);
  EXPECT_THAT(ResultTable(Summarise(audit_), 80), Not(HasSubstr("\x1b")));
  EXPECT_THAT(HostsToJson(Summarise(audit_))[0].ToString(), Not(HasSubstr("\x1b")));
  EXPECT_THAT(html, HasSubstr("GPU-&lt;b&gt;, 71 °C"));
  EXPECT_THAT(HostsToJson(Summarise(audit_))[1].ToString(), Not(HasSubstr("\"power_watts")));
  using ::testing::ElementsAre;
  EXPECT_THAT(WarningsFor(audit_),
              ElementsAre(ElementsAre(HasSubstr("so does \"b\"")),
                          ElementsAre(HasSubstr("so does \"<script>")), ElementsAre()));
}

TEST_F(Auditor, ItsMetricsKeepCountsAndTheLatestFinding) {
  Add("a", "10TOPS", 10, {.down_from = Seconds(5)});
  AuditMetrics metrics(plan_.hosts, absl::Minutes(15));
  const auto value = [&](std::string_view series) {
    MetricWriter writer;
    metrics.Write(writer);
    return MetricValue(writer.ToText(), absl::StrCat("spherepow_audit_", series));
  };
  EXPECT_EQ(value("results_total"), 0);
  Perform();
  metrics.Add(audit_, absl::FromUnixSeconds(100));
  static_cast<SimulatedProver&>(fleet.participants[0].links[0]->prover()).behaviour.down_from =
      absl::Hours(1);
  Perform();
  metrics.Add(audit_, absl::FromUnixSeconds(200));
  EXPECT_EQ(value(R"(results_total{host="a",result="down"})"), 1);
  EXPECT_EQ(value(R"(result{host="a",result="down"})"), 0);
  EXPECT_EQ(value(R"(result{host="a",result="pass"})"), 1);
  EXPECT_DOUBLE_EQ(value("tops_low"), finding(0).tops_low);
  EXPECT_EQ(value("window_seconds_total"), 40);
  EXPECT_NEAR(value("up_seconds_total"), 25, 0.1);
  EXPECT_EQ(value("last_end_time_seconds"), 200);
}

}  // namespace
}  // namespace spherepow::testing
