// The flags of `spherepow audit`, and the plan and the fleet that they describe.
#pragma once

#include <optional>
#include <string>

#include "audit/auditor.h"
#include "cli/driving.h"

namespace spherepow::cli {

struct AuditOptions {
  void AddTo(Options options);

  // Check validates the flags that an audit and a replay both take.
  absl::Status Check() const;

  // CompletePlan validates the flags that only an audit takes, and fills in `plan` and `listing`.
  // It contacts no host.
  absl::Status CompletePlan();

  // FitWindowToBurnIn lengthens the window if a long burn-in would have too many windows for its
  // record. If the user chose that short window with --seconds, it returns an error instead.
  absl::Status FitWindowToBurnIn();

  // OpenVerifier chooses the verifier. When other hosts are audited, the engine's options (such as
  // --device) choose the device that verifies. The default is the CPU, since this machine's GPU may
  // be among the hosts. When `auditing_this_machine` is true, those options choose the audited
  // device instead, and do not choose the verifier.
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
