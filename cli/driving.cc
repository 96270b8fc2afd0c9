#include "cli/driving.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "cli/local_verifier.h"
#include "cli/progress.h"
#include "cli/ssh_hosts.h"
#include "common/api/verifier_client.h"
#include "common/base/status_macros.h"
#include "common/base/warning.h"
#include "common/options/logging.h"
#include "common/protocol/weak_shapes.h"
#include "common/rpc/client_options.h"
#include "fleet/forecast.h"
#include "fleet/replay.h"
#include "fleet/ssh/host_list.h"

namespace spherepow::cli {

absl::Status Require(bool holds, std::string_view otherwise) {
  return holds ? absl::OkStatus() : absl::InvalidArgumentError(otherwise);
}

absl::Status QuietenLog() {
  const auto plain = warning_sink.load();
  SP_RETURN_IF_ERROR(StartLogging({.level = "error"}));
  warning_sink = plain;
  return absl::OkStatus();
}

void WarnOfEach(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings) Warn(warning);
}

void WarnIfWeak(const Shape& shape, Profile profile) {
  if (profile == Profile::kGonka) {
    Warn(
        "the profile gonka proves no work, since a cheat can tell which nonces pass without "
        "running the model; use the profile sealed");
  } else if (const std::string weakness = WeaknessOf(shape); !weakness.empty()) {
    Warn("the shape is weak: " + weakness);
  }
}

void DrivingOptions::AddTo(Options options, fleet::WindowPlan* plan) {
  declared = options;
  fleet::Timing& timing = plan->timing;
  timing.grace = absl::ZeroDuration();  // Complete sets it, so the help must show no default.
  options.Add("host", &addresses, "ssh://[USER@]HOST[:PORT], or a running prover's HOST:PORT")
      .Value("HOST");
  options.Add("--hosts", &hosts_path, "A file with a host on each line").Value("FILE");
  options.Add("--fleet", &fleet_path, "A file that lists the provers, and any verifiers")
      .Value("FILE");
  options.AddSeconds("--seconds", &timing.window, "The window in which all provers work",
                     kAboveZero);
  options.Add("--sample", &plan->sample_size, "Proofs to recompute for each participant");
  options.Add("--max-proofs", &plan->max_proofs, "Proofs taken from one participant in a window");
  options.AddSeconds("--grace", &timing.grace,
                     "For delivering proofs after the window; by default 5% of it, and at most 5",
                     kAboveZero);
  options.AddSeconds("--patience", &timing.patience, "With a service that is down", kAboveZero);
  options.AddSeconds("--verify-timeout", &timing.verify_timeout,
                     "For an epoch's verdicts, or for each host's in an audit", kAboveZero);
  options.Add("--key", &key_path, "The secp256k1 key that signs; by default a fresh one")
      .Value("PEM");
  options
      .Add("--record", &record_path,
           "A new file for the record; by default one named after the time")
      .Value("FILE");
  options.Add("--replay", &replay_path, "Repeat every check of this record").Value("FILE");
  options.Add("--signer", &signer, "Its signer's public key: hexadecimal, or a file").Value("KEY");
  options.Add("--server", &client.server, "A verifier, in place of this process")
      .Value("HOST:PORT");
  AddSshOptions(options, &ssh);
  AddClientTlsOptions(options, &client);
  engine.AddTo(options);
}

void DrivingOptions::Complete(fleet::WindowPlan* plan) const {
  if (!declared->Given("--grace")) plan->timing.grace = fleet::DefaultGrace(plan->timing.window);
}

absl::StatusOr<fleet::Listing> DrivingOptions::ReadListing(const fleet::ListingRules& rules) const {
  SP_RETURN_IF_ERROR(Require(!has_hosts() || fleet_path.empty(), "give either hosts or --fleet"));
  if (!fleet_path.empty()) return ReadFleetFile(fleet_path, rules);
  fleet::ssh::HostList list;
  if (hosts_path) {
    SP_ASSIGN_OR_RETURN(list, fleet::ssh::ReadHostList(*hosts_path));
  }
  list.addresses.insert(list.addresses.begin(), addresses.begin(), addresses.end());
  SP_ASSIGN_OR_RETURN(fleet::Listing listing, fleet::ListHosts(list.addresses));
  listing.warnings = std::move(list.warnings);
  return listing;
}

absl::StatusOr<fleet::SigningKey> DrivingOptions::Key() const {
  return key_path.empty() ? fleet::SigningKey::Generate() : fleet::SigningKey::Load(key_path);
}

absl::StatusOr<ChosenVerifier> DrivingOptions::ChooseVerifier(
    const EngineOptions& engine_options) const {
  ChosenVerifier chosen;
  if (!client.server.empty()) {
    SP_ASSIGN_OR_RETURN(const VerifierClient remote, VerifierClient::Create(client));
    chosen.panel.Add({client.server}, std::make_shared<VerifierClient>(remote));
    return chosen;
  }
  SP_ASSIGN_OR_RETURN(const auto engines, engine_options.MakeEngines());
  SP_RETURN_IF_ERROR(
      Require(engines.front()->info().traits.exact, "verifying needs an exact --engine"));
  SP_ASSIGN_OR_RETURN(chosen.local, OpenLocalVerifier(engines, engine_options));
  chosen.panel.Add({"this process"}, AsVerifierApi(chosen.local));
  return chosen;
}

absl::StatusOr<fleet::PublicKey> DrivingOptions::SignerToReplay(
    std::vector<const char*> refused) const {
  SP_RETURN_IF_ERROR(Require(
      !signer.empty(), "--replay needs --signer, from a source other than the record itself"));
  refused.insert(refused.end(),
                 {"--fleet", "--seconds", "--max-proofs", "--grace", "--patience", "--key", "host",
                  "--hosts", "--ssh", "--ssh-folder", "--ssh-timeout"});
  for (const char* option : refused) {
    SP_RETURN_IF_ERROR(Require(
        !declared->Given(option),
        absl::StrCat(option, " does not go with --replay, which takes all from the record")));
  }
  return fleet::PublicKey::Load(signer);
}

absl::StatusOr<ExitStatus> EndReplay(const Output& output, const absl::Status& status,
                                     const JsonObject* terms) {
  if (!status.ok() && !absl::IsDataLoss(status)) return status;
  JsonObject json;
  json.Add("event", "replayed").Add("agrees", status.ok()).Add("problem", status.message());
  if (status.ok() && terms != nullptr) json.Add("terms", *terms);
  output.Print(json, status.ok() ? "the replay agrees with the record"
                                 : absl::StrCat("the record is false: ", status.message()));
  return status.ok() ? kExitSuccess : kExitFraud;
}

absl::Status ReplayVerdicts(const fleet::Terms& terms, const fleet::Window& window,
                            const fleet::Panel& panel, absl::Duration timeout,
                            int64_t sample_size) {
  int64_t largest = 0;
  for (const fleet::Entry& entry : window.entries)
    largest = std::max(largest, std::ssize(entry.proofs));
  WarnOfEach(FindSlowVerifiers(std::min({largest, sample_size, terms.sample_size}), terms, panel,
                               {.verify_timeout = timeout}));
  Progress progress;
  int64_t samples = 0;
  const auto verify = [&](const VerifyRequest& request) {
    progress.Show(absl::StrCat("verifying sample ", ++samples));
    return panel.clients.front()->Verify(request, timeout);
  };
  return CheckVerdicts(terms, window, verify, sample_size);
}

}  // namespace spherepow::cli
