// One audit with its claims and results, and its signed file (docs/audit.md).
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/claim/claim.h"
#include "audit/memory/evidence.h"
#include "common/files/json.h"
#include "common/files/json_writer.h"
#include "fleet/evidence.h"
#include "fleet/rate.h"

namespace spherepow::audit {

inline constexpr int64_t kAuditFormat = 2;

// A host has the first of these results that one of its cards, or its total rate, has.
enum class Result { kFraud, kShort, kFaulty, kSlow, kDown, kInconclusive, kPass };

// The results in the order in which people count them.
inline constexpr Result kResults[] = {Result::kPass,        Result::kSlow, Result::kShort,
                                      Result::kFaulty,      Result::kDown, Result::kFraud,
                                      Result::kInconclusive};

// Whether the result shows that a claim is not met. `down` and `inconclusive` leave that open.
inline bool IsFailure(Result result) { return result <= Result::kSlow; }

const char* ResultName(Result result);

// What a prover said of one of its devices during the window. None of it is proven. A reading that
// it left out is unset, or 0 in format 1. All text is short and plain ASCII.
struct ReportedDevice {
  std::string prover = {};  // HOST:PORT.
  std::string device = {};
  std::string engine = {};
  std::string name = {};
  std::string uuid = {};
  std::optional<int64_t> memory_bytes = {};
  std::optional<double> power_watts = {};
  std::optional<double> power_limit_watts = {};
  std::optional<double> temperature_celsius = {};
  std::optional<std::string> throttling = {};
  // Format 1 lacks these.
  std::string problem = {};   // Why it could not work.
  bool faulty = false;        // Whether the cause is that it failed a check.
  std::string hostname = {};  // What its machine calls itself.
  std::string version = {};   // The version of its prover.
};

// What the evidence shows of one host. The rate has the ends of its 95% interval. The upper end is
// infinite if the host's proofs were cut off or held up.
struct Finding {
  Result result = Result::kInconclusive;
  double tops = 0;
  double tops_low = 0;
  double tops_high = 0;
};

// What the evidence shows of one card. Bandwidths are in bytes a second, and have the ends of their
// 95% interval as rates do.
struct CardFinding : Finding {
  std::string claimed_as = {};   // The kind of card whose bars it is held to, or empty for none.
  int64_t memory_bytes = 0;      // The size of the data set that it has proven, or 0.
  int64_t memory_bytes_low = 0;  // How much of that must have been on the card itself.
  double bandwidth = 0;
  double bandwidth_low = 0;
  double bandwidth_high = 0;
};

// One device of a host. Which card found a proof of the forward pass is the host's word.
struct Card {
  std::string device = {};  // This and the name are as the host reported them.
  std::string name = {};
  int64_t proofs = 0;             // Its part of the host's proofs.
  bool sent_false_proof = false;  // Whether the first false proof of the host's sample is its own.
  CardFinding finding = {};
  int64_t late_proofs = 0;  // Its part of the host's late proofs (fleet::Entry).
};

struct Host {
  std::string name;
  Claim claim = {};
  Finding finding = {};
  std::vector<ReportedDevice> devices = {};
  // Format 1 lacks these.
  double ready_seconds = 0;  // How long the host took to get ready, which gave every host notice.
  std::vector<std::string> unusable_gpus = {};  // Each GPU that its provers cannot use, and why.
  int64_t silent_provers = 0;    // How many of its provers never listed their devices.
  std::vector<Card> cards = {};  // One for each of `devices`.
};

// The proofs and the votes. They are signed apart from the claims and the results.
struct Evidence {
  std::string signer;
  fleet::Terms terms;
  std::vector<fleet::Window> windows;  // An audit has one, with an entry for each host.
  std::string signature = {};
};

// The two signatures of one host's extract (audit/extract.h).
struct ExtractSignatures {
  std::string evidence_signature;
  std::string signature;
};

struct Audit {
  int64_t format = kAuditFormat;
  std::string signer;
  double tolerance = 0;  // The share of its claim that a host may fall short by.
  std::vector<Host> hosts;
  Evidence evidence;
  // Format 1 lacks the members from here to the signature.
  std::string version = {};         // The auditor's version of spherepow.
  int64_t card_table = kCardTable;  // The version by which the claims were read.
  bool standing = false;            // Whether it is one of the audits of --every.
  // If the audit is one window of a burn-in, the most windows that the burn-in can have. Else 0.
  int64_t burn_in_windows = 0;
  MemoryWindow memory = {};
  int64_t cut_from = 0;  // If the audit is an extract, the number of hosts in the whole. Else 0.
  std::vector<ExtractSignatures> extracts = {};  // One for each host, but none in an extract.
  std::string signature = {};                    // The signature of SignedText.

  const fleet::Window& window() const { return evidence.windows.front(); }
  const fleet::Entry& entry(size_t host) const { return window().entries[host]; }
  double seconds() const { return LengthOf(evidence.terms, window()); }
  bool interrupted() const { return window().interrupted || memory.interrupted; }
  MemoryTerms memory_terms() const { return {evidence.terms, memory.seconds}; }
  fleet::Leeway leeway() const {
    return {std::max<int64_t>(burn_in_windows, 1), burn_in_windows > 0};
  }
  // The rate that a host must prove; 0 without a claim.
  double bar(size_t host) const { return (1 - tolerance) * hosts[host].claim.tops; }
  // The rate under which a host is slow. It is lower than the bar if its claim is an estimate.
  double slow_bar(size_t host) const { return (1 - tolerance) * hosts[host].claim.slow_tops; }
};

// A host without its cards, and a card, as the record has them.
JsonObject HostToJson(const Host& host, int64_t format);
JsonObject CardToJson(const Card& card);

// The record's JSON without its signature. The bytes are part of the format.
std::string SignedText(const Audit& audit);
std::string SignedText(const Evidence& evidence);
std::string RecordText(const Audit& audit);

// Reads a record's JSON. A record of the wrong form gives InvalidArgument, which names the field.
// CheckAudit says whether the contents are true.
absl::StatusOr<Audit> AuditFromJson(const Json& json);
absl::StatusOr<Audit> ParseAudit(std::string bytes);

}  // namespace spherepow::audit
