// The flags of `spherepow audit`, and the plan and the fleet that they describe.
#pragma once

#include <optional>
#include <string>

#include "audit/auditor.h"
#include "cli/driving.h"

namespace spherepow::cli {

struct AuditOptions {
  void AddTo(Options options);

  // Checks the flags that an audit and a replay both take.
  absl::Status Check() const;

  // Checks an audit's own flags, and fills in `plan` and `listing`. No host is contacted.
  absl::Status CompletePlan();

  // Lengthens the window if a long burn-in would have too many. A --seconds that is too short is an
  // error.
  absl::Status FitWindowToBurnIn();

  // Without hosts, the engine's options choose what is audited. Otherwise they choose what
  // verifies, which is the processor unless they say so: this machine's GPU may be among the hosts.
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
