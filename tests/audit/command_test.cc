// The real programs, on the real engine. No claim is near a rate that a loaded machine could have.
#include <csignal>
#include <filesystem>
#include <regex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "audit/publish.h"
#include "common/engine/registry.h"
#include "common/files/json_writer.h"
#include "tests/cli/run.h"
#include "tests/fleet/peers.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kLittle[] = "0.001GOPS";  // Under one nonce of the tiny shape in a second.
constexpr char kMuch[] = "10TOPS";

std::string Text(const Json& json, const char* key) { return json.Get<std::string>(key).value(); }

std::vector<std::string> Results(const ProgramResult& run) {
  std::vector<std::string> results;
  for (const Json& line : JsonLines(run)) {
    if (line.Find("host")) results.push_back(Text(line, "host") + " " + Text(line, "result"));
  }
  return results;
}

absl::Status Invents(ProofUpdate update, const ProofSink& send) {
  update.proofs.clear();
  for (int64_t nonce = 0; nonce < 300; ++nonce) update.proofs.push_back({nonce, 1.0});
  return send(update);
}

absl::Status Pads(ProofUpdate update, const ProofSink& send) {
  for (size_t i = 0, count = update.proofs.size(); i < count; i += 9) {
    update.proofs.push_back({update.proofs[i].nonce + 1'000'000'000, update.proofs[i].distance});
  }
  return send(update);
}

// It has been as lucky as can be: it has a proof, and next to no time has passed.
absl::Status Quits(ProofUpdate update, const ProofSink& send) {
  if (update.proofs.empty()) return send(update);
  update.proofs.resize(1);
  update.status.phase = Phase::kFinished;
  SP_RETURN_IF_ERROR(send(update));
  return EndStream();
}

class AuditCommand : public ::testing::Test {
 protected:
  ServiceProcess Prover(const char* option = "--threads=1") {
    return ServiceProcess::Start({"spherepow-prover", "--device=cpu", option, "--data-dir",
                                  folder_.Path(absl::StrCat(++files_))})
        .value();
  }

  Arguments Command(const Arguments& more) {
    record_ = folder_.Path(absl::StrCat("record-", ++files_, ".json"));
    Arguments command = {"spherepow", "audit",  "--shape=tiny", "--seconds=2",
                         "--grace=5", "--json", "--record",     record_};
    command.insert(command.end(), more.begin(), more.end());
    return command;
  }

  std::string Fleet(const std::vector<std::array<std::string, 3>>& hosts) const {
    std::vector<JsonObject> participants;
    for (const auto& [name, address, claim] : hosts) {
      participants.emplace_back().Add("public_key", name).Add("provers", std::vector{address});
      participants.back().Add("claim", claim);
    }
    return folder_.Write("fleet.json", JsonObject().Add("participants", participants).ToString());
  }

  const TempDir folder_;
  const std::shared_ptr<Engine> engine_ = MakeEngine({"cpu", "cpu", 1}).value();
  std::string record_;
  int files_ = 0;
};

TEST_F(AuditCommand, AnAbleHostPassesAndItsRecordReplays) {
  const ServiceProcess prover = Prover();
  const std::string report = folder_.Path("report.html");
  const ProgramResult run =
      RunProgram(Command({prover.address(), "--claim", kLittle, "--report", report}));
  ASSERT_EQ(run.exit_code, 0) << run.out << run.err;
  const Json line = JsonLines(run).at(0);
  EXPECT_THAT(Results(run), ElementsAre(prover.address() + " pass"));
  EXPECT_DOUBLE_EQ(*line.Get<double>("claimed_tops"), 1e-6);
  EXPECT_LT(*line.Get<double>("tops_low"), *line.Get<double>("tops"));
  EXPECT_LT(*line.Get<double>("tops"), *line.Get<double>("tops_high"));
  EXPECT_THAT(folder_.Read("report.html"), HasSubstr("cpu at " + prover.address()));
  EXPECT_EQ(prover.Metric("spherepow_prover_phase{phase=\"stopped\"}"), 1);

  const Arguments replay = {"audit", "--json", "--signer", Text(line, "signer"), "--replay"};
  const ProgramResult again =
      Spherepow(replay, {record_, "--sample=5", "--report", folder_.Path("again.html")});
  EXPECT_EQ(again.exit_code, 0) << again.out << again.err;
  EXPECT_THAT(again.out, ::testing::StartsWith(run.out));
  EXPECT_EQ(folder_.Read("again.html"), folder_.Read("report.html"));
  const std::string text = folder_.Read(std::filesystem::path(record_).filename().string());
  const ProgramResult changed = Spherepow(
      replay, {folder_.Write("changed.json", absl::StrReplaceAll(text, {{kLittle, "8xH100"}}))});
  EXPECT_EQ(changed.exit_code, 1);
  EXPECT_THAT(changed.out, HasSubstr("changed since it was signed"));
  EXPECT_THAT(Spherepow({"epoch", "--replay", record_, "--signer", Text(line, "signer")}),
              Refuses(2, "`spherepow audit --replay`"));
}

TEST_F(AuditCommand, ACpuProvesTheMemoryThatIsClaimedOfItAndNoMore) {
  const ServiceProcess able = Prover();
  const ServiceProcess limited = Prover("--memory-limit=12000000");
  const ServiceProcess unclaimed = Prover();
  const std::string claim = "(0.001GOPS,16MB,1MB/s)";
  const std::string hosts = Fleet({{"able", able.address(), claim},
                                   {"limited", limited.address(), claim},
                                   {"two", unclaimed.address(), "2x(0.0005GOPS)"}});
  const ProgramResult run = RunProgram(Command({"--fleet", hosts, "--threads=1"}));
  EXPECT_EQ(run.exit_code, 1) << run.err;
  // On a loaded machine the links may take too long to prove memory, but their walks are true.
  EXPECT_THAT(Results(run), ElementsAre(::testing::AnyOf("able pass", "able inconclusive"),
                                        "limited short", "two short"));
  EXPECT_THAT(run.out, HasSubstr("holds 0.0120 GB, under the bar of 0.0133"));
  const audit::Audit record = std::get<audit::Audit>(audit::ReadRecord(record_).value());
  ASSERT_EQ(record.memory.chains.size(), 2);
  EXPECT_EQ(record.memory.chains[0].data_sets.at(0).items, 7813);
  EXPECT_EQ(record.memory.chains[0].verdict, fleet::Outcome::kHonest) << run.out;
  const ProgramResult again =
      Spherepow({"audit", "--json", "--sample=5", "--signer", record.signer, "--replay", record_});
  EXPECT_EQ(again.exit_code, 0) << again.out << again.err;
  EXPECT_THAT(again.out, ::testing::StartsWith(run.out));
}

TEST_F(AuditCommand, SaysHowAClaimIsReadOrWhyItIsRefused) {
  const ProgramResult read = Spherepow({"audit", "--cards", "--json", "--claim", "H100-SXM:8"});
  EXPECT_EQ(Text(JsonLines(read).at(0), "card"), "H100");
  EXPECT_EQ(JsonLines(read).at(0).Get<int64_t>("count").value(), 8);
  EXPECT_THAT(Spherepow({"audit", "--cards", "--claim", "HGX H100"}), Refuses(2, "how many cards"));
  EXPECT_THAT(Spherepow({"audit", "--no-memory", "--claim", "H100"}), Refuses(2, "cannot judge"));
}

TEST_F(AuditCommand, ASlowHostHasStatus1WhichWinsOverADeadOnes3) {
  const ServiceProcess prover = Prover();
  Peers peers;
  const std::string dead = peers.Down();
  const ProgramResult both =
      RunProgram(Command({prover.address(), dead, "--claim", kMuch, "--patience=2"}));
  EXPECT_THAT(Results(both), ElementsAre(prover.address() + " slow", dead + " down"));
  EXPECT_EQ(both.exit_code, 1);
  const ProgramResult alone = RunProgram(Command({dead, "--patience=0.1"}));
  EXPECT_THAT(Results(alone), ElementsAre(dead + " down"));
  EXPECT_EQ(alone.exit_code, 3);
}

TEST_F(AuditCommand, AHostThatDiesInTheWindowIsDown) {
  const ServiceProcess prover = Prover();
  const auto audit = Process::Start(Command({prover.address(), "--claim", "0.1TOPS", "--seconds=6",
                                             "--patience=1"}))
                         .value();
  ASSERT_TRUE(WaitUntil([&] { return prover.Metric("spherepow_prover_round_proofs") > 0; }));
  prover.process().Signal(SIGKILL);
  EXPECT_EQ(audit->Wait(), 3) << audit->out() << audit->err();
  EXPECT_THAT(audit->out(), HasSubstr(R"("result":"down")"));
}

TEST_F(AuditCommand, CheatsGetNothingOnAVerifierService) {
  const ServiceProcess verifier =
      ServiceProcess::Start({"spherepow-verifier", "--device=cpu", "--threads=1"}).value();
  Peers peers;
  const std::string fleet = Fleet({{"invents", peers.Prover(engine_, Invents), kLittle},
                                   {"pads", peers.Prover(engine_, Pads), kLittle},
                                   {"quits", peers.Prover(engine_, Quits), "0.1GOPS"}});
  const ProgramResult run = RunProgram(Command({"--fleet", fleet, "--server", verifier.address()}));
  EXPECT_THAT(Results(run), ElementsAre("invents fraud", "pads fraud", "quits slow")) << run.err;
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_EQ(verifier.Metric("spherepow_verifier_verdicts_total{outcome=\"fraud\"}"), 2);
}

TEST_F(AuditCommand, WithoutAHostItAuditsThisMachine) {
  const ProgramResult run = RunProgram(Command({"--device=cpu", "--threads=1"}));
  EXPECT_THAT(Results(run), ElementsAre("local pass")) << run.err;
  EXPECT_EQ(run.exit_code, 0);
}

TEST_F(AuditCommand, ByDefaultTheGraceIsAtMost5PercentOfTheWindow) {
  const std::string path = folder_.Path("record.json");
  Spherepow(
      {"audit", "--shape=tiny", "--device=cpu", "--threads=1", "--seconds=0.4", "--record", path});
  EXPECT_THAT(folder_.Read("record.json"), HasSubstr(R"("grace_seconds":0.02,)"));
}

TEST_F(AuditCommand, AnInterruptedAuditReportsWhatItMeasured) {
  const ServiceProcess prover = Prover();
  const auto audit =
      Process::Start(Command({prover.address(), "--seconds=600", "--claim", kLittle})).value();
  ASSERT_TRUE(WaitUntil([&] { return prover.Metric("spherepow_prover_round_proofs") > 5000; }));
  audit->Signal(SIGINT);
  EXPECT_EQ(audit->Wait(), 3) << audit->err();
  const Json line = JsonLines({0, audit->out(), ""}).at(0);
  EXPECT_EQ(Text(line, "result"), "pass");
  EXPECT_THAT(audit->out(), HasSubstr("The window was interrupted after"));
  EXPECT_EQ(Spherepow({"audit", "--replay", record_, "--signer", Text(line, "signer")}).exit_code,
            0);
}

TEST_F(AuditCommand, AProverStopsByItselfWhenTheAuditorIsKilled) {
  const ServiceProcess prover = Prover();
  const auto audit = Process::Start(Command({prover.address(), "--grace=0.1"})).value();
  ASSERT_TRUE(WaitUntil([&] { return prover.Metric("spherepow_prover_round_proofs") > 0; }));
  audit->Signal(SIGKILL);
  EXPECT_TRUE(
      WaitUntil([&] { return prover.Metric("spherepow_prover_phase{phase=\"searching\"}") == 0; }));
}

TEST_F(AuditCommand, AClosedPipeDoesNotCostTheRecord) {
  for (const std::string option : {"--json", "--every=1s"}) {
    const TempDir records;
    RunProgram({"/bin/sh", "-c", R"("$@" | true)", "-", SPHEREPOW_COMMAND, "audit", "--shape=tiny",
                "--device=cpu", "--threads=1", "--seconds=0.1", "--record", records.Path("r.json"),
                option});
    const std::filesystem::directory_iterator record(records.Path(""));
    ASSERT_NE(record, std::filesystem::directory_iterator()) << option;
    EXPECT_GT(record->file_size(), 0) << option;
  }
}

TEST_F(AuditCommand, ABurnInGivesOneResultAndAHostCanBeCutOutOfItsRecord) {
  const ServiceProcess able = Prover();
  const ServiceProcess slow = Prover();
  const std::string fleet =
      Fleet({{"rack-a", able.address(), kLittle}, {"rack-b", slow.address(), kMuch}});
  const ProgramResult run =
      RunProgram(Command({"--fleet", fleet, "--for=3s", "--seconds=1s", "--sample=50"}));
  ASSERT_EQ(run.exit_code, 1) << run.out << run.err;
  EXPECT_THAT(Results(run), ElementsAre("rack-a pass", "rack-b slow"));
  EXPECT_THAT(run.err, HasSubstr("rack-b: slow."));

  const Arguments replay = {"audit", "--json", "--signer", Text(JsonLines(run).at(0), "signer"),
                            "--replay"};
  EXPECT_THAT(Spherepow(replay, {record_}).out, ::testing::StartsWith(run.out));
  const ProgramResult unknown = Spherepow(replay, {record_, "--extract=rack-c"});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.err, HasSubstr(R"(hosts are "rack-a" "rack-b")"));
  const std::string extract = folder_.Path("b.json");
  EXPECT_EQ(Spherepow(replay, {record_, "--extract=rack-b", "--record", extract}).exit_code, 0);
  EXPECT_THAT(folder_.Read("b.json"), ::testing::Not(HasSubstr("rack-a")));
  const ProgramResult again = Spherepow(replay, {extract});
  EXPECT_EQ(again.exit_code, 0) << again.out << again.err;
  EXPECT_THAT(Results(again), ElementsAre("rack-b slow"));
}

TEST_F(AuditCommand, AnInterruptedBurnInReportsWhatItMeasured) {
  const ServiceProcess prover = Prover();
  const auto audit = Process::Start(Command({prover.address(), "--for=1h", "--seconds=1"})).value();
  ASSERT_TRUE(WaitUntil([&] { return audit->err().find("results so far") != std::string::npos; }));
  audit->Signal(SIGINT);
  EXPECT_EQ(audit->Wait(), 3) << audit->err();
  const Json line = JsonLines({0, audit->out(), ""}).at(0);
  EXPECT_EQ(Text(line, "result"), "pass");
  EXPECT_THAT(audit->out(), HasSubstr("of its 1h."));
  EXPECT_EQ(Spherepow({"audit", "--replay", record_, "--signer", Text(line, "signer")}).exit_code,
            0);
}

TEST_F(AuditCommand, KeepsAuditingUntilItIsStopped) {
  const ServiceProcess prover = Prover();
  const auto audit = Process::Start(Command({prover.address(), "--seconds=0.5", "--every=1s",
                                             "--metrics=127.0.0.1:0", "--claim", kLittle}))
                         .value();
  std::string log;
  std::smatch port;
  ASSERT_TRUE(WaitUntil(
      [&] { return std::regex_search(log = audit->err(), port, std::regex("metrics=(.*)\n")); }));
  const std::string passes = absl::StrCat("spherepow_audit_results_total{host=\"", prover.address(),
                                          "\",result=\"pass\"}");
  ASSERT_TRUE(
      WaitUntil([&] { return MetricValue(HttpGet(port[1], "/metrics").body, passes) >= 2; }));
  audit->Signal(SIGTERM);
  EXPECT_EQ(audit->Wait(), 0) << audit->err();
  const std::vector<Json> lines = JsonLines({0, audit->out(), ""});
  EXPECT_NE(Text(lines.at(0), "record"), Text(lines.at(1), "record"));
  EXPECT_TRUE(std::filesystem::exists(Text(lines.at(1), "record")));
}

TEST_F(AuditCommand, BadInputIsNamedBeforeAnyHostIsStarted) {
  const ServiceProcess prover = Prover();
  const std::string& host = prover.address();
  const auto fleet = [&](const std::string& rest) {
    return folder_.Write(absl::StrCat("fleet-", ++files_),
                         absl::StrCat(R"({"participants": [{"provers": [")", host, "\"]}, ", rest));
  };
  const std::pair<Arguments, const char*> cases[] = {
      {{host, "--claim", "8xH1000"}, "--claim is \"8xH1000\""},
      {{host, "--claim", ""}, "--claim is \"\""},
      {{host, "gpu-2"}, "\"gpu-2\""},
      {{host, "127.0.0.1:0"}, "port above 0"},
      {{host, host}, "listed once"},
      {{host, "--tolerance", "10"}, "--tolerance is 10"},
      {{host, "--seconds", "0"}, "seconds is 0"},
      {{host, "--sample", "0"}, "--sample is 0"},
      {{host, "--shape", "huge"}, "\"huge\""},
      {{host, "--every", "15"}, "--every is \"15\""},
      {{host, "--for", "soon"}, "--for"},
      {{host, "--for", "2h", "--every", "15m"}, "either --for or --every"},
      {{host, "--for", "1000h"}, "too many windows"},
      {{host, "--extract", host}, "--extract needs --replay"},
      {{host, "--metrics", "127.0.0.1:0"}, "--metrics needs --every"},
      {{host, "--server", "judge"}, "\"judge\""},
      {{host, "--report", folder_.Path("none/report.html")}, "report.html"},
      {{host, "--record", folder_.Path("none/record.json")}, "none/record.json"},
      {{host, "--record", folder_.Write("old.json", "{}")}, "never overwritten"},
      {{host, "--report", folder_.Path("old.json")}, "other than a page"},
      {{host, "--record", folder_.Path("r.html"), "--report", folder_.Path("./r.html")},
       "same file"},
      {{host, "--fleet", fleet("")}, "either hosts or --fleet"},
      {{"--fleet", ""}, "--fleet is empty"},
      {{"--fleet", fleet("")}, "line 1"},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"], "claim": "8xZ80"}]})")}, "\"8xZ80\""},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"], "claim": 8}]})")},
       "participants[1].claim"},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"], "cliam": "H100"}]})")}, "mean claim"},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"]}], "claim": "H100"})")},
       "in a participant"},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"], "claim": null}]})")}, "claim is null"},
      {{"--fleet", fleet(R"({"provers": ["127.0.0.1:9"], "gpus": "8xH100"}]})")}, "is not known"},
      {{"--replay", "tests/epoch/record-1.json", "--seconds=3"}, "--signer"}};
  for (const auto& [arguments, complaint] : cases) {
    EXPECT_THAT(RunProgram(Command(arguments)), Refuses(2, complaint));
  }
  EXPECT_THAT(Spherepow({"status", "--json", "--server", host}).out,
              ::testing::Not(HasSubstr("round_id")));
}

}  // namespace
}  // namespace spherepow::testing
