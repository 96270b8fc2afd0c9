#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/burn_in/keeping.h"
#include "audit/claim/card_list.h"
#include "audit/metrics.h"
#include "audit/progress.h"
#include "audit/publish.h"
#include "audit/standing.h"
#include "cli/audit_burn_in.h"
#include "cli/audit_options.h"
#include "cli/audit_output.h"
#include "cli/audit_replay.h"
#include "cli/commands.h"
#include "cli/local_fleet.h"
#include "cli/progress.h"
#include "cli/ssh_hosts.h"
#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/http/certificates.h"
#include "common/http/probe_server.h"
#include "common/options/signals.h"
#include "fleet/forecast.h"
#include "prover/identity.h"

namespace spherepow::cli {
namespace {

absl::StatusOr<ExitStatus> PrintCards(const AuditOptions& options, const Output& output) {
  std::optional<audit::Claim> claim;
  if (options.claim) {
    SP_ASSIGN_OR_RETURN(claim, audit::ParseClaim("--claim", *options.claim));
  }
  const audit::CardList list = ListCards(claim, output.width());
  for (const JsonObject& line : list.lines) output.Print(line, "");
  output.Print(list.text);
  return kExitSuccess;
}

class AuditCommand final : public Command {
 public:
  Help help() const override {
    return {
        "audit", "Check that GPUs, here or on other hosts, deliver what is claimed for them",
        "spherepow audit ssh://root@gpu-1 ssh://gpu-2:2222 --claim 8xH100 --report report.html\n"
        "spherepow audit --hosts hosts.txt --claim 8xH100 --for 2h --report burn-in.html\n"
        "spherepow audit --fleet fleet.json --every 15m --metrics 127.0.0.1:7491\n"
        "spherepow audit --replay audit.json --signer signer.pem --extract ssh://root@gpu-1"};
  }

  void AddOptions(Options options) override { options_.AddTo(options); }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    if (options_.list_cards) return PrintCards(options_, output);
    SP_RETURN_IF_ERROR(options_.Check());
    SP_RETURN_IF_ERROR(QuietenLog());
    if (!options_.driving.replay_path.empty()) return ReplayAudit(options_, output);
    SP_RETURN_IF_ERROR(options_.CompletePlan());
    SP_ASSIGN_OR_RETURN(key_, options_.driving.Key());
    SP_RETURN_IF_ERROR(OpenRecord().status());
    if (options_.every) return KeepAuditing(output);
    SP_RETURN_IF_ERROR(Connect());
    return options_.is_burn_in() ? RunBurnIn(output) : AuditOnce(output, nullptr);
  }

 private:
  absl::Status Connect() {
    fleet::WindowPlan& plan = options_.plan.window;
    const EngineOptions& engine = options_.driving.engine;
    WarnOfEach(options_.listing.warnings);
    WarnIfWeak(plan.shape, plan.profile);
    SP_ASSIGN_OR_RETURN(verifier_, options_.OpenVerifier(options_.is_local()));
    RaiseDescriptorLimit();
    SP_ASSIGN_OR_RETURN(fleet_, options_.is_local()
                                    ? StartLocalFleet(1, 0, engine)
                                    : fleet::Connect(options_.listing, options_.driving.client,
                                                     options_.driving.ssh));
    if (fleet_.panel.voters.empty()) fleet_.panel = verifier_.panel;
    CatchInterrupts();
    plan.timing.interrupted = [] { return interrupted.load(); };
    WarnOfEach(FindSlowVerifiers(std::ssize(fleet_.participants) * plan.sample_size,
                                 TermsOf(plan, fleet_), fleet_.panel, plan.timing));
    return absl::OkStatus();
  }

  absl::StatusOr<fleet::RecordFile> OpenRecord() const {
    const std::string& given = options_.driving.record_path;
    const std::string path = !given.empty()          ? given
                             : options_.is_burn_in() ? "burn-in.json"
                                                     : "audit.json";
    const int64_t windows =
        options_.is_burn_in() ? audit::Keeping(options_.plan.hosts.size()).drawn : 1;
    return audit::OpenRecord(given.empty() || options_.every ? fleet::WithTime(path) : path,
                             options_.plan, windows);
  }

  absl::StatusOr<audit::Audit> Measure() const {
    AwaitSshHosts(fleet_);
    const auto recomputed = [this] {
      int64_t nonces = 0;
      for (const auto& device : verifier_.local->stats().devices) nonces += device.nonces;
      return nonces;
    };
    const int64_t earlier = verifier_.local ? recomputed() : 0;
    Progress progress;
    audit::AuditPlan plan = options_.plan;
    plan.window.timing.progress = [&](const fleet::Activity& activity) {
      const auto done = verifier_.local ? std::optional(recomputed() - earlier) : std::nullopt;
      progress.Show(audit::DescribeActivity(activity, plan, done));
    };
    plan.memory.progress = [&](const std::string& text) { progress.Show(text); };
    return RunAudit(plan, fleet_, *key_);
  }

  absl::StatusOr<ExitStatus> AuditOnce(const Output& output, audit::AuditMetrics* metrics) {
    SP_ASSIGN_OR_RETURN(fleet::RecordFile record, OpenRecord());
    SP_ASSIGN_OR_RETURN(const audit::Audit audit, Measure());
    if (metrics != nullptr) metrics->Add(audit, absl::Now());
    return PublishResults(
        output, options_.every ? history_.Add(audit) : Summarise(audit),
        [&] { return RecordText(audit); }, record, options_.report_path);
  }

  // Whether the device is on this machine, and is a CPU or a GPU just as our verifier's device is.
  bool SharesVerifier(const audit::ReportedDevice& device) const {
    if (!verifier_.local || device.hostname != Printable(HostName())) return false;
    return (device.device == "cpu") ==
           verifier_.local->stats().devices.front().engine.device.is_host();
  }

  absl::StatusOr<ExitStatus> RunBurnIn(const Output& output) const {
    SP_ASSIGN_OR_RETURN(fleet::RecordFile record, OpenRecord());
    AwaitSshHosts(fleet_);
    return BurnInFleet({options_.plan, options_.burn_in_length,
                        std::bind_front(&AuditCommand::SharesVerifier, this)},
                       fleet_, *key_, record, options_.report_path, output);
  }

  absl::StatusOr<ExitStatus> KeepAuditing(const Output& output) {
    const absl::Duration every = *options_.every;
    audit::AuditMetrics metrics(options_.plan.hosts, every);
    CertificateWatch certificates(options_.driving.client.tls);
    std::unique_ptr<HttpServer> server;
    if (options_.metrics_address) {
      SP_ASSIGN_OR_RETURN(const HostPort address,
                          ParseHostPort("--metrics", *options_.metrics_address));
      SP_ASSIGN_OR_RETURN(server, StartProbeServer(address, absl::OkStatus, [&](MetricWriter& to) {
                            WriteCertificateMetrics(certificates, to);
                            metrics.Write(to);
                          }));
      absl::FPrintF(stderr, "listening metrics=%s\n", server->address().ToString());
    }
    SP_RETURN_IF_ERROR(Connect());
    const auto audit_once = [&] {
      const absl::Status status = AuditOnce(output, &metrics).status();
      if (status.ok() || absl::IsCancelled(status)) return;
      metrics.CountError();
      ReportAndExitStatus("spherepow audit", status);
    };
    audit::KeepAuditing(every, audit_once, AwaitInterrupt);
    return kExitSuccess;
  }

  AuditOptions options_;
  std::optional<fleet::SigningKey> key_;
  ChosenVerifier verifier_;
  fleet::Fleet fleet_;
  audit::StandingHistory history_;
};

}  // namespace

std::unique_ptr<Command> MakeAuditCommand() { return std::make_unique<AuditCommand>(); }

}  // namespace spherepow::cli
