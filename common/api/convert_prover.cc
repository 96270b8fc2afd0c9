#include "common/api/convert.h"
#include "common/base/range.h"
#include "common/base/status_macros.h"
#include "common/protocol/round_digest.h"

namespace spherepow {
namespace {

static_assert(static_cast<int>(Phase::kFailed) == v1::Phase_MAX);
static_assert(static_cast<int>(DeviceState::kOutOfService) == v1::DeviceState_MAX);

v1::NonceSplit SplitToProto(const NonceSplit& split) {
  v1::NonceSplit message;
  message.set_node_id(split.node.node_id);
  message.set_node_count(split.node.node_count);
  if (split.limit) message.set_nonce_limit(*split.limit);
  return message;
}

absl::StatusOr<NonceSplit> SplitFromProto(const v1::NonceSplit& message, bool no_node) {
  NonceSplit split = {{message.node_id(), no_node ? 1 : message.node_count()}};
  if (message.has_nonce_limit()) split.limit = message.nonce_limit();
  SP_RETURN_IF_ERROR(InField("split", ValidateSplit(split)));
  return split;
}

void SetTime(absl::Time time, google::protobuf::Timestamp* message) {
  SetParts(absl::ToTimespec(time), message);
}

absl::Time TimeOf(const google::protobuf::Timestamp& message) {
  return absl::UnixEpoch() + DurationOf(message);
}

absl::StatusOr<RoundStatus> FromProto(const v1::RoundStatus& message) {
  RoundStatus status;
  status.id = message.round_id();
  status.prover_id = message.prover_id();
  if (message.has_round()) {
    SP_ASSIGN_OR_RETURN(status.round, spherepow::FromProto(message.round()));
  }
  status.arithmetic = message.round().arithmetic_id();
  SP_ASSIGN_OR_RETURN(status.split, SplitFromProto(message.split(), !message.has_split()));
  status.phase = static_cast<Phase>(message.phase());
  status.problem = message.problem();
  status.nonces_checked = message.nonces_checked();
  status.split_nonces_checked = message.split_nonces_checked();
  status.proofs = message.proofs();
  status.nonces_per_second = message.nonces_per_second();
  for (const v1::NonceRange& range : message.finished_ranges()) {
    status.finished_ranges.push_back({range.first(), range.stride(), range.count()});
  }
  if (message.has_end_time()) status.end_time = TimeOf(message.end_time());
  if (message.has_start_time()) status.start_time = TimeOf(message.start_time());
  if (message.has_first_batch_time()) status.first_batch_time = TimeOf(message.first_batch_time());
  for (const v1::DeviceFault& fault : message.faults()) {
    status.faults.emplace(fault.device(), fault.problem());
  }
  return status;
}

v1::HardwareReport ReportToProto(const HardwareReport& report) {
  v1::HardwareReport message;
  message.set_name(report.name);
  message.set_uuid(report.uuid);
  message.set_memory_bytes(report.memory_bytes);
  if (report.memory_used_bytes) message.set_memory_used_bytes(*report.memory_used_bytes);
  if (report.power_watts) message.set_power_watts(*report.power_watts);
  if (report.power_limit_watts) message.set_power_limit_watts(*report.power_limit_watts);
  if (report.temperature_celsius) message.set_temperature_celsius(*report.temperature_celsius);
  if (report.throttling) message.set_throttling(*report.throttling);
  if (report.energy_joules) message.set_energy_joules(*report.energy_joules);
  return message;
}

HardwareReport ReportFromProto(const v1::HardwareReport& message) {
  HardwareReport report = {message.name(), message.uuid(), message.memory_bytes()};
  if (message.has_memory_used_bytes()) report.memory_used_bytes = message.memory_used_bytes();
  if (message.has_power_watts()) report.power_watts = message.power_watts();
  if (message.has_power_limit_watts()) report.power_limit_watts = message.power_limit_watts();
  if (message.has_temperature_celsius()) report.temperature_celsius = message.temperature_celsius();
  if (message.has_throttling()) report.throttling = message.throttling();
  if (message.has_energy_joules()) report.energy_joules = message.energy_joules();
  return report;
}

}  // namespace

v1::StartRoundRequest ToProto(const StartRequest& request) {
  v1::StartRoundRequest message;
  *message.mutable_round() = ToProto(request.round, request.arithmetic);
  *message.mutable_split() =
      SplitToProto({request.own_node ? NodeNonces{0, 0} : request.split.node, request.split.limit});
  message.set_load_only(request.load_only);
  message.set_recheck(request.recheck);
  message.set_prover_id(request.prover_id);
  message.set_keep_later_round(request.keep_later_round);
  if (request.duration) SetParts(absl::ToTimespec(*request.duration), message.mutable_duration());
  return message;
}

absl::StatusOr<StartRequest> FromProto(const v1::StartRoundRequest& message) {
  StartRequest request;
  SP_ASSIGN_OR_RETURN(request.round, FromProto(message.round()));
  request.own_node = message.split().node_id() == 0 && message.split().node_count() == 0;
  SP_ASSIGN_OR_RETURN(request.split, SplitFromProto(message.split(), request.own_node));
  request.arithmetic = message.round().arithmetic_id();
  request.load_only = message.load_only();
  request.recheck = message.recheck();
  request.prover_id = message.prover_id();
  request.keep_later_round = message.keep_later_round();
  if (message.has_duration()) request.duration = DurationOf(message.duration());
  return request;
}

v1::RoundStatus ToProto(const RoundStatus& status) {
  v1::RoundStatus message;
  message.set_round_id(status.id);
  message.set_prover_id(status.prover_id);
  *message.mutable_round() = ToProto(status.round, status.arithmetic);
  *message.mutable_split() = SplitToProto(status.split);
  message.set_phase(static_cast<v1::Phase>(status.phase));
  message.set_problem(status.problem);
  message.set_nonces_checked(status.nonces_checked);
  message.set_split_nonces_checked(status.split_nonces_checked);
  message.set_proofs(status.proofs);
  message.set_nonces_per_second(status.nonces_per_second);
  for (const NonceRange& range : status.finished_ranges) {
    v1::NonceRange& entry = *message.add_finished_ranges();
    entry.set_first(range.first);
    entry.set_stride(range.stride);
    entry.set_count(range.count);
  }
  if (status.end_time) SetTime(*status.end_time, message.mutable_end_time());
  if (status.start_time) SetTime(*status.start_time, message.mutable_start_time());
  if (status.first_batch_time) {
    SetTime(*status.first_batch_time, message.mutable_first_batch_time());
  }
  for (const auto& [device, problem] : status.faults) {
    v1::DeviceFault& entry = *message.add_faults();
    entry.set_device(device);
    entry.set_problem(problem);
  }
  return message;
}

absl::StatusOr<RoundStatus> FromProto(const v1::StartRoundResponse& message) {
  if (message.status().round_id().empty()) return absl::InvalidArgumentError("it has no round_id");
  return FromProto(message.status());
}

absl::StatusOr<std::optional<RoundStatus>> FromProto(const v1::StopRoundResponse& message) {
  if (!message.has_status()) return std::nullopt;
  return FromProto(message.status());
}

v1::GetStatusResponse ToProto(const ProverStatus& status) {
  v1::GetStatusResponse message;
  message.set_prover_id(status.prover_id);
  message.set_hostname(status.hostname);
  message.set_version(status.version);
  if (status.round) *message.mutable_status() = ToProto(*status.round);
  for (const std::string& gpu : status.unusable_gpus) message.add_unusable_gpus(gpu);
  for (const DeviceStatus& device : status.devices) {
    v1::DeviceStatus& entry = *message.add_devices();
    entry.set_device(device.device);
    entry.set_engine(device.engine);
    entry.set_hardware(device.hardware);
    entry.set_state(static_cast<v1::DeviceState>(device.state));
    entry.set_problem(device.problem);
    entry.set_nonces_checked(device.nonces_checked);
    entry.set_proofs(device.proofs);
    entry.set_nonces_per_second(device.nonces_per_second);
    entry.set_batch_size(device.batch_size);
    entry.set_memory_bytes(device.memory_bytes);
    entry.set_load_seconds(device.load_seconds);
    if (device.reported) *entry.mutable_reported() = ReportToProto(*device.reported);
  }
  return message;
}

absl::StatusOr<ProverStatus> FromProto(const v1::GetStatusResponse& message) {
  ProverStatus status;
  status.prover_id = message.prover_id();
  status.hostname = message.hostname();
  status.version = message.version();
  status.unusable_gpus.assign(message.unusable_gpus().begin(), message.unusable_gpus().end());
  if (message.has_status()) {
    SP_ASSIGN_OR_RETURN(status.round, FromProto(message.status()));
  }
  for (const v1::DeviceStatus& entry : message.devices()) {
    status.devices.push_back({.device = entry.device(),
                              .engine = entry.engine(),
                              .hardware = entry.hardware(),
                              .state = static_cast<DeviceState>(entry.state()),
                              .problem = entry.problem(),
                              .nonces_checked = entry.nonces_checked(),
                              .proofs = entry.proofs(),
                              .nonces_per_second = entry.nonces_per_second(),
                              .batch_size = entry.batch_size(),
                              .memory_bytes = entry.memory_bytes(),
                              .load_seconds = entry.load_seconds()});
    if (entry.has_reported()) status.devices.back().reported = ReportFromProto(entry.reported());
  }
  return status;
}

v1::StreamProofsResponse ToProto(const ProofUpdate& update) {
  v1::StreamProofsResponse message;
  *message.mutable_proofs() = ToProto(update.proofs, update.status.arithmetic);
  message.mutable_proofs()->set_round_digest(RoundDigest(update.status.round));
  message.set_next_cursor(update.next_cursor);
  message.mutable_devices()->Add(update.devices.begin(), update.devices.end());
  *message.mutable_status() = ToProto(update.status);
  return message;
}

absl::StatusOr<ProofUpdate> FromProto(const v1::StreamProofsResponse& message) {
  ProofUpdate update;
  const v1::ProofBatch& batch = message.proofs();
  if (batch.nonces_size() != batch.distances_size()) return FromProto(batch).status();
  for (int i = 0; i < batch.nonces_size(); ++i) {
    update.proofs.push_back({batch.nonces(i), batch.distances(i)});
  }
  update.next_cursor = message.next_cursor();
  update.devices.assign(message.devices().begin(), message.devices().end());
  SP_ASSIGN_OR_RETURN(update.status, FromProto(message.status()));
  update.status.arithmetic = batch.arithmetic_id();
  return update;
}

}  // namespace spherepow
