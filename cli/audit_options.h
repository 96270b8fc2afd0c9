// AuditOptions holds the flags of `spherepow audit`, which checks that GPUs deliver what is claimed
// for them (docs/audit.md). The flags give the audit's plan and its list of hosts.
#pragma once

#include <optional>
#include <string>

#include "audit/auditor.h"
#include "cli/driving.h"

namespace spherepow::cli {

struct AuditOptions {
  void AddTo(Options options);

  // Check validates the flags that apply both to a new audit and to --replay, which checks the
  // record of an earlier audit.
  absl::Status Check() const;

  // CompletePlan validates the flags that apply only to a new audit, and fills in `plan` and
  // `listing`. It contacts no host.
  absl::Status CompletePlan();

  // A burn-in (--for) is a series of audits, each of which measures the GPUs for one window of
  // time. The burn-in's record has room for a limited number of windows. FitWindowToBurnIn
  // lengthens each window if there would be too many windows. But if the user chose the length with
  // --seconds, FitWindowToBurnIn returns an error rather than change that length.
  absl::Status FitWindowToBurnIn();

  // OpenVerifier chooses the verifier, which recomputes a sample of the hosts' proofs. A verifier
  // in this process uses the CPU by default, since one of the audited hosts may be using this
  // machine's GPU. Options such as --device normally choose another device for the verifier. But if
  // `auditing_this_machine` is true, those options choose the device to audit, and the verifier
  // stays on the CPU.
  absl::StatusOr<ChosenVerifier> OpenVerifier(bool auditing_this_machine) const;

  bool is_local() const { return !driving.has_hosts() && driving.fleet_path.empty(); }

  bool is_burn_in() const { return burn_in_length > absl::ZeroDuration(); }

  DrivingOptions driving;
  audit::AuditPlan plan;
  fleet::Listing listing;
  std::optional<std::string> claim;
  bool list_cards = false;
  bool no_memory = false;
  std::string shape = "audit";
  std::string round_path;
  std::string report_path;
  std::optional<absl::Duration> every;
  absl::Duration burn_in_length = {};  // The value of --for, or 0.
  std::optional<std::string> extract;
  std::optional<std::string> metrics_address;
};

}  // namespace spherepow::cli
