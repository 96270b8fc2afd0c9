#include <algorithm>
#include <csignal>
#include <set>

#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/driving.h"
#include "cli/local_fleet.h"
#include "cli/progress.h"
#include "cli/ssh_hosts.h"
#include "common/base/machine.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/round_file.h"
#include "common/files/text_file.h"
#include "common/options/signals.h"
#include "epoch/report.h"
#include "epoch/rules.h"
#include "epoch/run.h"
#include "fleet/forecast.h"
#include "fleet/replay.h"

namespace spherepow::cli {
namespace {

using epoch::Record;
using fleet::Outcome;

constexpr int kMostLocalNodes = 4096;

std::string DescribeActivity(const fleet::Activity& activity) {
  int64_t awaited = 0;
  int64_t proofs = 0;
  for (const fleet::Activity::Participant& participant : activity.participants) {
    awaited += participant.awaited ? 1 : 0;
    proofs += participant.proofs;
  }
  if (activity.step == fleet::Step::kVerifying) {
    return absl::StrCat(awaited, " participants left to verify");
  }
  return absl::StrCat(awaited, " participants ",
                      activity.step == fleet::Step::kStopping ? "stopping, " : "searching, ",
                      proofs, " proofs after ", absl::ToInt64Seconds(activity.elapsed), " s");
}

ExitStatus ExitStatusFor(const epoch::Run& run) {
  ExitStatus status = run.met_mistaken_address ? kExitCouldNotFinish : kExitSuccess;
  for (const epoch::Epoch& epoch : run.record.epochs) {
    for (const fleet::Entry& entry : epoch.entries) {
      if (entry.verdict == Outcome::kFraud) return kExitFraud;
      // A prover's trouble spoils the epoch if nobody has weight, or if a pause of ours may be the
      // cause.
      const bool spoils =
          !entry.problem.empty() && (TotalWeight(epoch) == 0 || epoch.paused_seconds > 0);
      if (entry.verdict == Outcome::kUnverified || spoils) status = kExitCouldNotFinish;
    }
  }
  return status;
}

void PrintEpoch(const Output& output, const Record& record, size_t index) {
  output.Print(ResultToJson(record, index), ResultTable(record, index, output.width()));
}

class EpochCommand final : public Command {
 public:
  Help help() const override {
    return {
        "epoch", "Run whole epochs against provers and verifiers, or replay their record",
        "spherepow epoch --round examples/tiny.json --local 3 --count 2000 --epochs 2\n"
        "spherepow epoch --round examples/mainnet-sealed.json --fleet fleet.json --key key.pem\n"
        "spherepow epoch --replay record.json --signer signer.pem"};
  }

  void AddOptions(Options options) override {
    options.Add("--round", &round_path_, "Gives the shape, profile, first r_target and height")
        .Value("FILE");
    options.Add("--local", &local_, "Start so many participants in this process, without --fleet");
    options.Add("--local-verifiers", &local_verifiers_, "And so many verifiers; by default one");
    options.Add("--epochs", &plan_.epochs, "How many to run");
    options.Add("--block-hash", &plan_.block_hashes, "One for each epoch; by default fresh ones");
    options.Add("--count", &plan_.count, "A fixed number of nonces for each prover");
    options.Add("--wanted", &plan_.wanted_proofs,
                "Proofs wanted an epoch; by default 2500 a participant and at least 10000; 0 keeps "
                "r_target");
    driving_.AddTo(options, &plan_);
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    const bool remote = ListsProvers() || !driving_.client.server.empty();
    SP_RETURN_IF_ERROR(Require(driving_.client.server.empty() || !driving_.engine.given(),
                               "the engine's options do not go with --server"));
    SP_RETURN_IF_ERROR(
        Require(remote || (!driving_.client.tls.enabled() && driving_.client.server_name.empty()),
                "the TLS options need --fleet or --server"));
    driving_.Complete(&plan_);
    SP_RETURN_IF_ERROR(QuietenLog());
    return driving_.replay_path.empty() ? Drive(output) : Replay(output);
  }

 private:
  bool ListsProvers() const { return driving_.has_hosts() || !driving_.fleet_path.empty(); }

  absl::Status CheckDriveUsage() const {
    SP_RETURN_IF_ERROR(Require(!round_path_.empty(), "give --round, or --replay"));
    SP_RETURN_IF_ERROR(Require(driving_.signer.empty() && driving_.client.server.empty(),
                               "--signer and --server need --replay"));
    SP_RETURN_IF_ERROR(Require(ListsProvers() != local_.has_value(),
                               "give either --fleet or --local, or else name hosts"));
    SP_RETURN_IF_ERROR(Require(local_ || !local_verifiers_, "--local-verifiers needs --local"));
    SP_RETURN_IF_ERROR(CheckRange("--local", local_.value_or(1), 1, kMostLocalNodes));
    SP_RETURN_IF_ERROR(
        CheckRange("--local-verifiers", local_verifiers_.value_or(1), 1, kMostLocalNodes));
    SP_RETURN_IF_ERROR(CheckAtLeast("--count", plan_.count.value_or(1), 1));
    SP_RETURN_IF_ERROR(CheckRange("--sample", plan_.sample_size, 1, kMaxProofs));
    SP_RETURN_IF_ERROR(CheckAtLeast("--wanted", plan_.wanted_proofs.value_or(0), 0));
    SP_RETURN_IF_ERROR(CheckAtLeast("--max-proofs", plan_.max_proofs, 1));
    for (const std::string& hash : plan_.block_hashes) {
      SP_RETURN_IF_ERROR(ValidateText("--block-hash", hash));
    }
    const std::set<std::string> distinct(plan_.block_hashes.begin(), plan_.block_hashes.end());
    return Require(distinct.empty() || (std::ssize(distinct) == plan_.epochs &&
                                        distinct.size() == plan_.block_hashes.size()),
                   "--block-hash must give a different hash for each of the --epochs");
  }

  absl::Status CompletePlan() {
    SP_ASSIGN_OR_RETURN(const RoundFile file, ReadRoundFile(round_path_, Profile::kSealed));
    SP_RETURN_IF_ERROR(Require(file.arithmetic.empty() || file.arithmetic == kArithmeticId,
                               absl::StrCat("arithmetic is ", Quoted(file.arithmetic),
                                            "; this version runs epochs in ", kArithmeticId)));
    SP_RETURN_IF_ERROR(
        CheckRange("--epochs", plan_.epochs, 1, INT64_MAX - file.round.block_height));
    plan_.shape = file.round.shape;
    plan_.profile = file.round.profile;
    plan_.block_height = file.round.block_height;
    plan_.r_target = file.round.r_target;
    if (!local_) return absl::OkStatus();
    return driving_.engine.MakeEngineFor(ModelSpec::ForRound(file.round)).status();
  }

  absl::StatusOr<fleet::Fleet> Connect() {
    RaiseDescriptorLimit();
    if (local_) return StartLocalFleet(*local_, local_verifiers_.value_or(1), driving_.engine);
    SP_ASSIGN_OR_RETURN(const auto listing, driving_.ReadListing(epoch::kListingRules));
    const auto counts = epoch::OwnCounts(listing);
    SP_RETURN_IF_ERROR(InFile("fleet file", driving_.fleet_path, counts.status()));
    plan_.own_counts = *counts;
    SP_RETURN_IF_ERROR(
        Require(listing.verifiers.empty() || !driving_.engine.given(),
                "the engine's options do not go with --fleet if it lists verifiers"));
    WarnOfEach(listing.warnings);
    SP_ASSIGN_OR_RETURN(fleet::Fleet fleet, fleet::Connect(listing, driving_.client, driving_.ssh));
    if (listing.verifiers.empty()) {
      SP_ASSIGN_OR_RETURN(const ChosenVerifier own, driving_.ChooseVerifier(driving_.engine));
      fleet.panel = own.panel;
    }
    AwaitSshHosts(fleet);
    return fleet;
  }

  absl::StatusOr<ExitStatus> Drive(const Output& output) {
    SP_RETURN_IF_ERROR(CheckDriveUsage());
    SP_RETURN_IF_ERROR(CompletePlan());
    const std::string path =
        driving_.record_path.empty() ? fleet::WithTime("epoch.json") : driving_.record_path;
    SP_ASSIGN_OR_RETURN(fleet::RecordFile file, fleet::RecordFile::Create(path));
    SP_ASSIGN_OR_RETURN(const fleet::SigningKey key, driving_.Key());
    SP_ASSIGN_OR_RETURN(const fleet::Fleet fleet, Connect());
    WarnIfWeak(plan_.shape, plan_.profile);
    WarnOfEach(FindSlowVerifiers(ExpectedSamples(plan_, fleet), TermsOf(plan_, fleet), fleet.panel,
                                 plan_.timing));

    Progress progress;
    plan_.timing.interrupted = [] { return interrupted.load(); };
    plan_.timing.progress = [&](const auto& activity) {
      progress.Show(DescribeActivity(activity));
    };
    epoch::Observer observer;
    observer.began = [&](const Record& record) {
      JsonObject began;
      began.Add("event", "began").Add("signer", record.signer).Add("record", path);
      output.Print(began.Add("terms", TermsToJson(record)),
                   absl::StrCat("signer ", record.signer, "\nrecord ", Quoted(path), "\n",
                                epoch::DescribeTerms(record.terms), "\n"));
      CatchInterrupts();
      // A reader that has gone ends the run as a signal does, with the record saved.
      std::signal(SIGPIPE, [](int) { interrupted = true; });
    };
    observer.reached = [&](fleet::Milestone milestone, const epoch::Epoch& epoch) {
      progress.Clear();
      const int64_t number = epoch.block_height - plan_.block_height + 1;
      output.Print(MilestoneToJson(milestone, number, epoch), "");
    };
    observer.decided = [&](const Record& record) {
      progress.Clear();
      PrintEpoch(output, record, record.epochs.size() - 1);
    };
    SP_ASSIGN_OR_RETURN(const epoch::Run run, RunEpochs(plan_, fleet, key, &file, observer));
    return ExitStatusFor(run);
  }

  absl::StatusOr<ExitStatus> Replay(const Output& output) {
    SP_ASSIGN_OR_RETURN(
        const fleet::PublicKey signer,
        driving_.SignerToReplay({"--round", "--local", "--local-verifiers", "--epochs",
                                 "--block-hash", "--count", "--sample", "--wanted", "--record"}));
    SP_ASSIGN_OR_RETURN(const Record record, epoch::ReadRecord(driving_.replay_path));
    absl::Status status = CheckRecord(record, signer);
    if (!status.ok()) return EndReplay(output, status, nullptr);
    SP_ASSIGN_OR_RETURN(const ChosenVerifier verifier, driving_.ChooseVerifier(driving_.engine));
    for (size_t i = 0; status.ok() && i < record.epochs.size(); ++i) {
      status = fleet::At(absl::StrCat("epoch ", i + 1),
                         ReplayVerdicts(record.terms, record.epochs[i], verifier.panel,
                                        plan_.timing.verify_timeout, kMaxProofs));
    }
    if (status.ok()) output.Print(epoch::DescribeTerms(record.terms) + "\n");
    for (size_t i = 0; status.ok() && i < record.epochs.size(); ++i) PrintEpoch(output, record, i);
    const JsonObject terms = TermsToJson(record);
    return EndReplay(output, status, &terms);
  }

  DrivingOptions driving_;
  epoch::Plan plan_;
  std::string round_path_;
  std::optional<int64_t> local_;
  std::optional<int64_t> local_verifiers_;
};

}  // namespace

std::unique_ptr<Command> MakeEpochCommand() { return std::make_unique<EpochCommand>(); }

}  // namespace spherepow::cli
