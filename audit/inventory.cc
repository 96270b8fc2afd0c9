#include "audit/inventory.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "audit/wording.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

std::string Short(const std::string& text) { return Printable(text.substr(0, 100)); }

std::optional<double> Finite(std::optional<double> reading) {
  return reading && std::isfinite(*reading) ? reading : std::nullopt;
}

ReportedDevice ForTheRecord(const std::string& prover, const DeviceStatus& status) {
  ReportedDevice device = {prover, Short(status.device), Short(status.engine),
                           Short(status.hardware)};
  device.problem = Brief(status.problem);
  if (!status.reported) return device;
  const HardwareReport& report = *status.reported;
  if (!report.name.empty()) device.name = Short(report.name);
  device.uuid = Short(report.uuid);
  if (report.memory_bytes > 0) device.memory_bytes = report.memory_bytes;
  device.power_watts = Finite(report.power_watts);
  device.power_limit_watts = Finite(report.power_limit_watts);
  device.temperature_celsius = Finite(report.temperature_celsius);
  if (report.throttling) device.throttling = Short(*report.throttling);
  return device;
}

// The nonce of the first false proof in the entry's sample, or −1.
int64_t FalseNonceOf(const fleet::Entry& entry) {
  if (entry.verdict != fleet::Outcome::kFraud) return -1;
  return std::ranges::find(entry.votes, entry.verdict, &fleet::Vote::verdict)->invalid_nonce;
}

// Returns the card of a prover's device. A proof that names no listed device counts for the first.
Card& CardOf(const CardsOfProver& part, size_t device, Host& host) {
  return host.cards[part.first_card + (std::cmp_less(device, part.count) ? device : 0)];
}

void MarkFault(const fleet::Faults& faults, size_t index, ReportedDevice& device) {
  const auto fault = faults.find(index);
  if (fault == faults.end() || device.faulty) return;
  device.faulty = true;
  device.problem = Brief(fault->second);
}

void AddCardsOf(const fleet::Assignment& prover, const ProverStatus& said,
                const CardsOfProver& part, Host& host) {
  const fleet::ProofFilter& filter = prover.filter;
  // The proofs of a prover that listed no device count for one that has no name.
  const bool has_proofs = std::ranges::max(filter.device_proofs) > 0;
  const size_t count = std::max<size_t>(part.count, has_proofs ? 1 : 0);
  for (size_t i = 0; i < count; ++i) {
    ReportedDevice& device = host.devices.emplace_back(ForTheRecord(
        prover.link->address(), said.devices.empty() ? DeviceStatus() : said.devices[i]));
    device.hostname = Short(said.hostname);
    device.version = Short(said.version);
    MarkFault(prover.faults, i, device);
    host.cards.push_back({device.device, device.name});
  }
  for (size_t device = 0; count > 0 && device < fleet::kMostDevices; ++device) {
    Card& card = CardOf(part, device, host);
    card.proofs += filter.device_proofs[device];
    card.late_proofs += filter.device_late[device] + ProofsInHand(prover, device);
  }
}

}  // namespace

std::vector<CardsOfProver> TakeInventory(std::span<const fleet::Assignment> provers,
                                         std::span<const fleet::WarmUpResult> warm_ups,
                                         Audit& audit) {
  std::vector<CardsOfProver> parts;
  for (const fleet::Assignment& prover : provers) {
    Host& host = audit.hosts[prover.participant];
    // A prover that was down in the window may have listed its devices in the warm-up.
    const ProverStatus& said =
        prover.said.devices.empty()
            ? warm_ups[prover.participant].said[prover.filter.split.node.node_id]
            : prover.said;
    host.silent_provers += said.devices.empty() ? 1 : 0;
    for (const std::string& gpu : said.unusable_gpus | std::views::take(fleet::kMostDevices)) {
      host.unusable_gpus.push_back(Printable(gpu.substr(0, 500)));
    }
    parts.push_back({prover.link, static_cast<int64_t>(prover.participant), std::ssize(host.cards),
                     static_cast<int64_t>(std::min(said.devices.size(), fleet::kMostDevices))});
    AddCardsOf(prover, said, parts.back(), host);
  }
  return parts;
}

void MarkFaults(std::span<const fleet::Faults> faults, std::span<const CardsOfProver> parts,
                Audit& audit) {
  for (size_t i = 0; i < faults.size(); ++i) {
    const CardsOfProver& part = parts[i];
    for (int64_t device = 0; device < part.count; ++device)
      MarkFault(faults[i], device, audit.hosts[part.host].devices[part.first_card + device]);
  }
}

void MarkFalseProofs(std::span<const fleet::Assignment> provers,
                     std::span<const CardsOfProver> parts, Audit& audit) {
  for (size_t i = 0; i < provers.size(); ++i) {
    const fleet::ProofFilter& filter = provers[i].filter;
    const int64_t nonce = FalseNonceOf(audit.entry(parts[i].host));
    if (nonce < 0 || !filter.split.Contains(nonce)) continue;
    CardOf(parts[i], filter.DeviceOf(nonce), audit.hosts[parts[i].host]).sent_false_proof = true;
  }
}

}  // namespace spherepow::audit
