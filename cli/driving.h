// The code that `epoch` and `audit` share. Both commands run provers, send samples of the proofs to
// verifiers, and sign a record.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "common/tuning/engine_options.h"
#include "fleet/window.h"
#include "verifier/verifier.h"

namespace spherepow::cli {

// Require returns OK if `holds` is true. If not, it returns InvalidArgument with `otherwise` as the
// message.
absl::Status Require(bool holds, std::string_view otherwise);

// QuietenLog turns off all logging except errors, both in gRPC and in the services that run in this
// process. Warnings for the user, from the function Warn, are still printed.
absl::Status QuietenLog();

void WarnOfEach(std::span<const std::string> warnings);

// WarnIfWeak warns if this shape and profile would let a cheat find proofs with less work than an
// honest prover needs.
void WarnIfWeak(const Shape& shape, Profile profile);

// The chosen verifier is the one at --server, or one in this process if --server is not given.
struct ChosenVerifier {
  fleet::Panel panel = {};
  std::shared_ptr<Verifier> local = {};  // `local` is null if the verifier is a server.
};

// The options that both commands have.
struct DrivingOptions {
  // AddTo declares the options. Some options are stored in `plan` rather than in this struct. The
  // values that `plan` already holds are their defaults.
  void AddTo(Options options, fleet::WindowPlan* plan);

  // Complete sets the defaults that depend on other options.
  void Complete(fleet::WindowPlan* plan) const;

  // Whether hosts are named on the command line or in --hosts.
  bool has_hosts() const { return !addresses.empty() || hosts_path.has_value(); }

  // ReadListing reads the --fleet file. Without --fleet, it lists the hosts from the command line
  // and from --hosts.
  absl::StatusOr<fleet::Listing> ReadListing(const fleet::ListingRules& rules) const;

  // Key loads the key that --key names. Without --key, it makes a fresh key.
  absl::StatusOr<fleet::SigningKey> Key() const;

  absl::StatusOr<ChosenVerifier> ChooseVerifier(const EngineOptions& engine_options) const;

  // SignerToReplay loads the key that --signer names. It also checks the command line. A replay
  // takes its settings from the record, so options such as --fleet, --seconds and --key give
  // InvalidArgument. `refused` names further options to refuse in the same way.
  absl::StatusOr<fleet::PublicKey> SignerToReplay(std::vector<const char*> refused) const;

  std::optional<Options> declared;
  std::vector<std::string> addresses;
  std::optional<std::string> hosts_path;
  fleet::ssh::Options ssh;
  std::string fleet_path;
  std::string key_path;
  std::string record_path;
  std::string replay_path;
  std::string signer;
  ClientOptions client;
  EngineOptions engine;
};

// ReplayVerdicts calls fleet::CheckVerdicts and shows its progress. `panel` holds the verifier to
// use. ReplayVerdicts warns if verifying a sample will take longer than `timeout`.
absl::Status ReplayVerdicts(const fleet::Terms& terms, const fleet::Window& window,
                            const fleet::Panel& panel, absl::Duration timeout, int64_t sample_size);

// EndReplay prints the result of a replay. A `status` of OK means that the replay agrees with the
// record, and DataLoss means that they disagree. Any other error is returned to the caller. `terms`
// holds the record's settings, and may be null. If the replay agrees, the --json output includes
// `terms`.
absl::StatusOr<ExitStatus> EndReplay(const Output& output, const absl::Status& status,
                                     const JsonObject* terms);

}  // namespace spherepow::cli
