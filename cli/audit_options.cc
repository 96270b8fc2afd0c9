#include "cli/audit_options.h"

#include "absl/strings/str_cat.h"
#include "audit/burn_in/run.h"
#include "audit/publish.h"
#include "common/base/range.h"
#include "common/files/round_file.h"
#include "common/files/text_file.h"

namespace spherepow::cli {

void AuditOptions::AddTo(Options options) {
  options.Add("--claim", &claim, "For each host without its own: such as 8xH100 or 1400TOPS");
  options.Add("--cards", &list_cards,
              "List the cards that a claim can name, or how --claim is read");
  options.Add("--no-memory", &no_memory, "Prove only the rates, and leave the cards' memory alone");
  options.Add("--tolerance", &plan.tolerance, "The share of its claim that a host may lack");
  options.Add("--shape", &shape, "The preset that the hosts compute").Value("NAME");
  options.Add("--round", &round_path, "Or a round file, for its shape alone").Value("FILE");
  options.Add("--report", &report_path, "Write a page for a customer").Value("FILE.html");
  options.AddSeconds("--for", &burn_in_length, "Burn the cards in for so long, such as 2h",
                     kAboveZero);
  options.AddTimeWithUnit("--every", &every, "Keep auditing, so often on average: such as 15m");
  options.Add("--metrics", &metrics_address, "With --every, serve Prometheus here")
      .Value("HOST:PORT");
  options.AddSeconds("--load-timeout", &plan.window.timing.warm_up,
                     "For the hosts to load the model, and again to fill their memory", kAboveZero);
  driving.AddTo(options, &plan.window);
  options.Add("--extract", &extract, "With --replay, cut this host's evidence out into --record")
      .Value("HOST");
}

absl::Status AuditOptions::Check() const {
  // An empty variable in a script must not turn the audit into another one.
  for (const auto& [option, value] : {std::pair{"--fleet", &driving.fleet_path},
                                      {"--report", &report_path},
                                      {"--key", &driving.key_path},
                                      {"--replay", &driving.replay_path},
                                      {"--server", &driving.client.server}}) {
    SP_RETURN_IF_ERROR(Require(!driving.declared->Given(option) || !value->empty(),
                               absl::StrCat(option, " is empty")));
  }
  SP_RETURN_IF_ERROR(CheckRange("--sample", plan.window.sample_size, 1, kMaxProofs));
  SP_RETURN_IF_ERROR(Require(!extract || !driving.replay_path.empty(), "--extract needs --replay"));
  if (report_path.empty()) return absl::OkStatus();
  SP_RETURN_IF_ERROR(audit::CheckReportPath(report_path, driving.replay_path));
  return audit::CheckReportPath(report_path, driving.record_path);
}

absl::Status AuditOptions::CompletePlan() {
  const std::string& fleet_path = driving.fleet_path;
  const ClientOptions& client = driving.client;
  SP_RETURN_IF_ERROR(Require(!every || !is_burn_in(), "give either --for or --every"));
  SP_RETURN_IF_ERROR(Require(driving.signer.empty(), "--signer needs --replay"));
  SP_RETURN_IF_ERROR(Require(every || !metrics_address, "--metrics needs --every"));
  SP_RETURN_IF_ERROR(Require(round_path.empty() || !driving.declared->Given("--shape"),
                             "give either --shape or --round"));
  SP_RETURN_IF_ERROR(Require(!is_local() || (!client.tls.enabled() && client.server_name.empty()),
                             "the TLS options need hosts or --fleet"));
  if (!(plan.tolerance >= 0 && plan.tolerance < 1)) {
    return OutOfRange("--tolerance", plan.tolerance, "from 0 to below 1, such as 0.1 for 10%");
  }
  SP_RETURN_IF_ERROR(
      CheckAtLeast("--max-proofs", plan.window.max_proofs, 2 * audit::kWantedProofs));
  if (round_path.empty()) {
    const absl::StatusOr<Shape> preset = PresetShape(shape);
    SP_RETURN_IF_ERROR(Require(preset.ok(), absl::StrCat("--shape: ", preset.status().message())));
    plan.window.shape = *preset;
  } else {
    SP_ASSIGN_OR_RETURN(const RoundFile file, ReadRoundFile(round_path));
    plan.window.shape = file.round.shape;
  }

  SP_ASSIGN_OR_RETURN(const audit::Claim for_each_host,
                      claim ? audit::ParseClaim("--claim", *claim) : audit::Claim());
  SP_ASSIGN_OR_RETURN(listing, driving.ReadListing(audit::kListingRules));
  if (is_local()) listing.participants.push_back({.name = "local"});
  if (!client.server.empty()) listing.verifiers.clear();
  const auto hosts = audit::HostsOf(listing, for_each_host);
  SP_RETURN_IF_ERROR(InFile("fleet file", fleet_path, hosts.status()));
  plan.hosts = *hosts;
  for (const audit::Host& host : plan.hosts) {
    SP_RETURN_IF_ERROR(
        Require(!no_memory || !host.claim.names_memory(),
                absl::StrCat("--no-memory cannot judge the claim ", Quoted(host.claim.text),
                             "; claim only rates, such as 8x(1330TOPS)")));
  }
  if (is_burn_in()) SP_RETURN_IF_ERROR(FitWindowToBurnIn());
  driving.Complete(&plan.window);
  plan.standing = every.has_value();
  plan.memory.wanted = !no_memory;
  plan.memory.threads = driving.engine.choice.threads;
  plan.window.timing.verify_timeout *= plan.hosts.size();
  return absl::OkStatus();
}

absl::Status AuditOptions::FitWindowToBurnIn() {
  SP_RETURN_IF_ERROR(Require(burn_in_length <= absl::Hours(24 * 365), "--for is over a year"));
  const absl::Duration shortest = audit::ShortestWindow(burn_in_length, plan.hosts);
  absl::Duration& window = plan.window.timing.window;
  if (window >= shortest) return absl::OkStatus();
  window = absl::Ceil(shortest, absl::Seconds(1));
  return Require(!driving.declared->Given("--seconds"),
                 absl::StrCat("a burn-in of ", absl::FormatDuration(burn_in_length),
                              " would have too many windows for its record; give --seconds ",
                              absl::FormatDuration(window), " or more"));
}

absl::StatusOr<ChosenVerifier> AuditOptions::OpenVerifier(bool auditing_this_machine) const {
  EngineOptions options = driving.engine;
  if (auditing_this_machine) options = {.choice = {"", "", options.choice.threads}, .load = {}};
  const bool remote = !driving.client.server.empty() || !listing.verifiers.empty();
  SP_RETURN_IF_ERROR(Require(!remote || auditing_this_machine || !options.given(),
                             "the engine's options do not go with another verifier"));
  if (!listing.verifiers.empty()) return ChosenVerifier();
  if (options.choice.name.empty() && options.choice.device.empty()) options.choice.device = "cpu";
  return driving.ChooseVerifier(options);
}

}  // namespace spherepow::cli
