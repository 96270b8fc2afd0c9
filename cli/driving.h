// What `epoch` and `audit` share: both drive provers, have samples verified and sign a record.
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

// InvalidArgument unless it holds.
absl::Status Require(bool holds, std::string_view otherwise);

// Keeps only the errors in the log of gRPC and of the services in this process. Warn still prints.
absl::Status QuietenLog();

void WarnOfEach(std::span<const std::string> warnings);

// Warns if proofs of this kind show less work than they seem to.
void WarnIfWeak(const Shape& shape, Profile profile);

// The verifier at --server, or else one in this process.
struct ChosenVerifier {
  fleet::Panel panel = {};
  std::shared_ptr<Verifier> local = {};  // Null for a server.
};

// The options that both commands have.
struct DrivingOptions {
  // `plan` gives the defaults, and takes the values.
  void AddTo(Options options, fleet::WindowPlan* plan);

  // Sets the defaults that depend on other options.
  void Complete(fleet::WindowPlan* plan) const;

  // Whether hosts are named on the command line or in --hosts.
  bool has_hosts() const { return !addresses.empty() || hosts_path.has_value(); }

  // Reads --fleet, or else lists the hosts of the command line and of --hosts.
  absl::StatusOr<fleet::Listing> ReadListing(const fleet::ListingRules& rules) const;

  // Loads --key, or else makes a fresh key.
  absl::StatusOr<fleet::SigningKey> Key() const;

  absl::StatusOr<ChosenVerifier> ChooseVerifier(const EngineOptions& engine_options) const;

  // Loads --signer. InvalidArgument if an option was given that a replay takes from the record:
  // one of this struct's other than --record, or one of `refused`.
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

// fleet::CheckVerdicts, with a line of progress, and a warning if a sample will outlast `timeout`.
absl::Status ReplayVerdicts(const fleet::Terms& terms, const fleet::Window& window,
                            const fleet::Panel& panel, absl::Duration timeout, int64_t sample_size);

// Prints whether a replay agrees, which DataLoss denies. Any other error is returned. `terms` are
// printed too, unless null.
absl::StatusOr<ExitStatus> EndReplay(const Output& output, const absl::Status& status,
                                     const JsonObject* terms);

}  // namespace spherepow::cli
