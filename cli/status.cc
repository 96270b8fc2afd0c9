#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/commands.h"
#include "cli/starting_service.h"
#include "cli/terminal.h"
#include "common/api/prover_client.h"
#include "common/api/verifier_client.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/hardware_json.h"
#include "common/files/round_file.h"
#include "common/options/logging.h"
#include "common/rpc/client_options.h"

namespace spherepow::cli {
namespace {

std::optional<double> SecondsToFirstBatch(const RoundStatus& status) {
  if (!status.start_time || !status.first_batch_time) return std::nullopt;
  return absl::ToDoubleSeconds(*status.first_batch_time - *status.start_time);
}

void AddRound(const RoundStatus& status, JsonObject& json) {
  json.Add("round_id", status.id)
      .Add("round", RoundToJson({.round = status.round,
                                 .node_id = status.split.node.node_id,
                                 .node_count = status.split.node.node_count,
                                 .arithmetic = status.arithmetic}))
      .Add("checked", status.nonces_checked)
      .Add("proofs", status.proofs)
      .Add("nonces_per_second", status.nonces_per_second);
  if (status.split.limit) json.Add("nonce_limit", *status.split.limit);
  if (const auto seconds = SecondsToFirstBatch(status)) json.Add("first_batch_seconds", *seconds);
  if (!status.problem.empty()) json.Add("problem", status.problem);
}

// Gives the device's first failure in the round, or an empty text if it has had none.
std::string FaultOf(const ProverStatus& status, const DeviceStatus& device) {
  const auto number = static_cast<uint32_t>(&device - status.devices.data());
  return status.round && status.round->faults.contains(number) ? status.round->faults.at(number)
                                                               : "";
}

JsonObject StatusJson(const ProverStatus& status) {
  JsonObject json;
  json.Add("phase", status.round ? PhaseName(status.round->phase) : "idle");
  if (status.round) AddRound(*status.round, json);
  std::vector<JsonObject> devices;
  for (const DeviceStatus& device : status.devices) {
    JsonObject& entry = devices.emplace_back();
    entry.Add("device", device.device)
        .Add("engine", device.engine)
        .Add("hardware", device.hardware)
        .Add("state", DeviceStateName(device.state))
        .Add("checked", device.nonces_checked)
        .Add("proofs", device.proofs)
        .Add("nonces_per_second", device.nonces_per_second)
        .Add("batch_size", device.batch_size)
        .Add("memory_bytes", device.memory_bytes)
        .Add("load_seconds", device.load_seconds);
    if (!device.problem.empty()) entry.Add("problem", device.problem);
    if (const std::string fault = FaultOf(status, device); !fault.empty())
      entry.Add("fault", fault);
    if (device.reported) entry.Add("reported", HardwareToJson(*device.reported));
  }
  json.Add("devices", devices).Add("service", "prover").Add("prover_id", status.prover_id);
  json.Add("hostname", status.hostname).Add("version", status.version);
  if (!status.unusable_gpus.empty()) json.Add("unusable_gpus", status.unusable_gpus);
  return json;
}

std::string RoundText(const RoundStatus& status) {
  const Round& round = status.round;
  std::string text = absl::StrFormat(
      "round    %s: %s%s%s\nblock    %d, hash %s\nkey      %s\nmodel    %s, %s, %s; r_target %s\n"
      "node     %d of %d%s\nfound    %d proofs in %d nonces, at %.1f nonces/s",
      Printable(status.id), PhaseName(status.phase), status.problem.empty() ? "" : ": ",
      Printable(status.problem), round.block_height, Quoted(round.block_hash),
      Quoted(round.public_key), DescribeShape(round.shape), ProfileName(round.profile),
      Printable(status.arithmetic), ShortestDecimal(round.r_target), status.split.node.node_id,
      status.split.node.node_count,
      status.split.limit ? absl::StrCat(", its first ", *status.split.limit, " nonces") : "",
      status.proofs, status.nonces_checked, status.nonces_per_second);
  if (const auto seconds = SecondsToFirstBatch(status)) {
    absl::StrAppendFormat(&text, "; first batch after %.2f s", *seconds);
  }
  return text;
}

std::string HardwareText(const HardwareReport& report) {
  std::string readings = HumanBytes(report.memory_bytes);
  if (report.memory_used_bytes) {
    readings = absl::StrCat(HumanBytes(*report.memory_used_bytes), " of ", readings, " in use");
  }
  if (report.power_watts) {
    absl::StrAppendFormat(&readings, ", %.0f W", *report.power_watts);
    if (report.power_limit_watts)
      absl::StrAppendFormat(&readings, " of %.0f", *report.power_limit_watts);
  }
  if (report.temperature_celsius)
    absl::StrAppendFormat(&readings, ", %.0f C", *report.temperature_celsius);
  if (!report.throttling.value_or("").empty()) {
    absl::StrAppend(&readings, ", throttled by ", Printable(*report.throttling));
  }
  return absl::StrFormat("\n  reported, not proven: %s\n  %s\n  %s", Printable(report.name),
                         Printable(report.uuid), readings);
}

std::string StatusText(const ProverStatus& status) {
  std::string text = status.round ? RoundText(*status.round) : "no round yet";
  if (!status.prover_id.empty()) absl::StrAppend(&text, "\nprover   ", Printable(status.prover_id));
  absl::StrAppend(&text, "\nhost     ", Printable(status.hostname), "\nversion  ",
                  Printable(status.version));
  absl::StrAppendFormat(&text, "\n\n%-8s %-9s %-14s %10s %8s %10s %6s %8s", "device", "engine",
                        "state", "nonces", "proofs", "nonces/s", "batch", "memory");
  for (const DeviceStatus& device : status.devices) {
    absl::StrAppendFormat(&text, "\n%-8s %-9s %-14s %10d %8d %10.1f %6d %8s",
                          Printable(device.device), Printable(device.engine),
                          DeviceStateName(device.state), device.nonces_checked, device.proofs,
                          device.nonces_per_second, device.batch_size,
                          HumanBytes(device.memory_bytes));
    if (!device.problem.empty()) absl::StrAppend(&text, "\n  ", Printable(device.problem));
    if (const std::string fault = FaultOf(status, device);
        !fault.empty() && fault != device.problem) {
      absl::StrAppend(&text, "\n  failed earlier in this round: ", Printable(fault));
    }
    if (device.reported) text += HardwareText(*device.reported);
  }
  for (const std::string& gpu : status.unusable_gpus) absl::StrAppend(&text, "\n", Printable(gpu));
  return text;
}

JsonObject StatusJson(const v1::GetVerifierStatusResponse& status) {
  std::vector<JsonObject> devices;
  for (const v1::VerifierDeviceStatus& device : status.devices()) {
    JsonObject& entry = devices.emplace_back();
    entry.Add("device", device.device())
        .Add("engine", device.engine())
        .Add("hardware", device.hardware())
        .Add("checked", device.nonces())
        .Add("models", device.models());
    if (!device.problem().empty()) entry.Add("problem", device.problem());
  }
  JsonObject json;
  json.Add("service", "verifier")
      .Add("ready", status.problem().empty())
      .Add("queue_depth", status.queue_depth())
      .Add("honest", status.honest())
      .Add("fraud", status.fraud())
      .Add("could_not_verify", status.could_not_verify())
      .Add("devices", devices);
  if (!status.problem().empty()) json.Add("problem", status.problem());
  return json;
}

std::string StatusText(const v1::GetVerifierStatusResponse& status) {
  std::string text = absl::StrFormat(
      "verifier %s\nin hand  %d requests\nverdicts %d honest, %d fraud, %d could not verify\n\n"
      "%-8s %-10s %10s %6s",
      status.problem().empty() ? "ready" : "not ready: " + Printable(status.problem()),
      status.queue_depth(), status.honest(), status.fraud(), status.could_not_verify(), "device",
      "engine", "nonces", "models");
  for (const v1::VerifierDeviceStatus& device : status.devices()) {
    absl::StrAppendFormat(&text, "\n%-8s %-10s %10d %6d", Printable(device.device()),
                          Printable(device.engine()), device.nonces(), device.models());
    if (!device.problem().empty()) absl::StrAppend(&text, "\n  ", Printable(device.problem()));
  }
  return text;
}

class StatusCommand final : public Command {
 public:
  Help help() const override {
    return {"status", "Show a prover's round and devices, or a verifier's",
            "spherepow status --server 127.0.0.1:7460 --watch"};
  }

  void AddOptions(Options options) override {
    AddClientOptions(options, &client_);
    options.Add("--round-id", &round_id_, "An earlier round, in place of the current one")
        .Value("ID");
    options.Add("--watch", &watch_, "Show it again every second, until interrupted");
  }

  absl::StatusOr<ExitStatus> Run(const Output& output) override {
    SP_RETURN_IF_ERROR(StartLogging({.level = "warning"}));
    constexpr absl::Duration kTimeout = absl::Seconds(20);
    SP_ASSIGN_OR_RETURN(const auto prover, ConnectToProver(client_, {kTimeout}));
    absl::Status status = Watch(output, [&] { return Await(prover->BeginGetStatus(round_id_)); });
    if (absl::IsUnimplemented(status) && round_id_.empty()) {
      SP_ASSIGN_OR_RETURN(const VerifierClient verifier, VerifierClient::Create(client_));
      if (Watch(output, [&] { return Await(verifier.BeginGetStatus(kTimeout)); }).ok())
        return kExitSuccess;
    }
    SP_RETURN_IF_ERROR(status);
    return kExitSuccess;
  }

 private:
  template <typename Ask>
  absl::Status Watch(const Output& output, const Ask& ask) const {
    SP_ASSIGN_OR_RETURN(const auto first, CallStartingService(ask));
    Show(output, first);
    // From here on, a service that is away may come back.
    while (watch_ && std::fflush(stdout) == 0) {
      absl::SleepFor(absl::Seconds(1));
      if (const auto status = ask(); status.ok()) {
        Show(output, *status);
      } else {
        ReportAndExitStatus("spherepow status", status.status());
      }
    }
    return absl::OkStatus();
  }

  template <typename ServiceStatus>
  void Show(const Output& output, const ServiceStatus& status) const {
    const bool clear_screen = watch_ && !output.json() && SizeOfTerminal(stdout);
    if (clear_screen) std::fputs("\x1b[H\x1b[J", stdout);
    output.Print(StatusJson(status), StatusText(status) + (watch_ ? "\n" : ""));
  }

  ClientOptions client_ = {.server = "127.0.0.1:7460"};
  std::string round_id_;
  bool watch_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStatusCommand() { return std::make_unique<StatusCommand>(); }

}  // namespace spherepow::cli
