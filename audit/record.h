// The claims and results of one audit, and the signed file (the record) that stores them
// (docs/audit.md).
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

// The results are ordered from worst to best. Each of a host's cards has a result, and so does the
// host's total rate. The host gets the worst of these.
enum class Result { kFraud, kShort, kFaulty, kSlow, kDown, kInconclusive, kPass };

// kResults lists the results in the order in which they are shown to people.
inline constexpr Result kResults[] = {Result::kPass,        Result::kSlow, Result::kShort,
                                      Result::kFaulty,      Result::kDown, Result::kFraud,
                                      Result::kInconclusive};

// IsFailure returns true for `fraud`, `short`, `faulty` and `slow`, which show that a claim is not
// met. `down` and `inconclusive` leave that question open.
inline bool IsFailure(Result result) { return result <= Result::kSlow; }

const char* ResultName(Result result);

// A ReportedDevice is what a prover said of one of its devices during the window. None of it is
// proven. A reading that the prover left out is unset. Records of format 1 store such a reading as
// 0. All text is short and plain ASCII.
struct ReportedDevice {
  std::string prover = {};  // The prover's address, as HOST:PORT.
  std::string device = {};
  std::string engine = {};
  std::string name = {};
  std::string uuid = {};
  std::optional<int64_t> memory_bytes = {};
  std::optional<double> power_watts = {};
  std::optional<double> power_limit_watts = {};
  std::optional<double> temperature_celsius = {};
  std::optional<std::string> throttling = {};
  // Records of format 1 lack the remaining members.
  std::string problem = {};   // Why the device could not work, if it could not.
  bool faulty = false;        // Whether the problem is that the device failed a check.
  std::string hostname = {};  // What the device's machine calls itself.
  std::string version = {};   // The prover's version of spherepow.
};

// A Finding is what the evidence shows of one host. `tops` is the estimated rate, and `tops_low`
// and `tops_high` are the ends of its 95% interval. The upper end is infinite if some of the host's
// proofs were cut off or delayed.
struct Finding {
  Result result = Result::kInconclusive;
  double tops = 0;
  double tops_low = 0;
  double tops_high = 0;
};

// A CardFinding is what the evidence shows of one card. The bandwidth is in bytes a second. Like
// the rate, it has an estimate and the two ends of a 95% interval.
struct CardFinding : Finding {
  // `claimed_as` names the claimed card that this card was matched with. It is empty if there is
  // none.
  std::string claimed_as = {};
  int64_t memory_bytes = 0;      // The size of the data set that the card has proven, or 0.
  int64_t memory_bytes_low = 0;  // How much of the data set must have been on the card itself.
  double bandwidth = 0;
  double bandwidth_low = 0;
  double bandwidth_high = 0;
};

// A Card is one device of a host. The host tells us which card found each proof, and we cannot
// verify what it says.
struct Card {
  std::string device = {};  // `device` and `name` are as the host reported them.
  std::string name = {};
  int64_t proofs = 0;  // How many of the host's proofs this card found.
  // `sent_false_proof` is true if this card found the first false proof in the host's sample.
  bool sent_false_proof = false;
  CardFinding finding = {};
  int64_t late_proofs = 0;  // How many of the host's late proofs (fleet::Entry) this card found.
};

struct Host {
  std::string name;
  Claim claim = {};
  Finding finding = {};
  std::vector<ReportedDevice> devices = {};
  // Records of format 1 lack the remaining members.
  //
  // `ready_seconds` is how long the host took to get ready. The window opens only after that wait,
  // so every host in the audit had at least that much advance notice of the window.
  double ready_seconds = 0;
  std::vector<std::string> unusable_gpus = {};  // Each GPU that no prover can use, and why.
  int64_t silent_provers = 0;    // How many of the host's provers never listed their devices.
  std::vector<Card> cards = {};  // One for each of `devices`.
};

// The Evidence holds the proofs and the votes. It has a signature of its own. That signature covers
// neither the claims nor the results.
struct Evidence {
  std::string signer;
  fleet::Terms terms;
  std::vector<fleet::Window> windows;  // An audit has one window, with an entry for each host.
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
  // Records of format 1 lack the members from `version` to `extracts`.
  std::string version = {};         // The auditor's version of spherepow.
  int64_t card_table = kCardTable;  // The version of the table of cards that was used.
  bool standing = false;            // Whether this audit is one of the audits of --every.
  // `burn_in_windows` is 0 for a single audit. If the audit is one window of a burn-in, the value
  // is the most windows that the burn-in can have.
  int64_t burn_in_windows = 0;
  MemoryWindow memory = {};
  // `cut_from` is 0 in a whole record. In an extract, it is the number of hosts that the whole
  // record has.
  int64_t cut_from = 0;
  std::vector<ExtractSignatures> extracts = {};  // One for each host. It is empty in an extract.
  std::string signature = {};                    // The signature of SignedText.

  const fleet::Window& window() const { return evidence.windows.front(); }
  const fleet::Entry& entry(size_t host) const { return window().entries[host]; }
  double seconds() const { return LengthOf(evidence.terms, window()); }
  bool interrupted() const { return window().interrupted || memory.interrupted; }
  MemoryTerms memory_terms() const { return {evidence.terms, memory.seconds}; }
  fleet::Leeway leeway() const {
    return {std::max<int64_t>(burn_in_windows, 1), burn_in_windows > 0};
  }
  // The bar is the rate that a host must prove to pass. It is 0 if the host has no claim.
  double bar(size_t host) const { return (1 - tolerance) * hosts[host].claim.tops; }
  // The slow bar is the rate under which a host is slow. It usually equals the bar. It is lower if
  // the claim names a card that we have not measured.
  double slow_bar(size_t host) const { return (1 - tolerance) * hosts[host].claim.slow_tops; }
};

// These two functions return a host or a card as the record stores it. HostToJson leaves out the
// host's cards.
JsonObject HostToJson(const Host& host, int64_t format);
JsonObject CardToJson(const Card& card);

// SignedText returns the text that is signed: the JSON without its signature. Its exact bytes are
// part of the format.
std::string SignedText(const Audit& audit);
std::string SignedText(const Evidence& evidence);
// RecordText returns the contents of the record's file, with the signature.
std::string RecordText(const Audit& audit);

// These two functions read a record's JSON. A malformed record gives InvalidArgument, which names
// the field. Call CheckAudit to learn whether the contents are true.
absl::StatusOr<Audit> AuditFromJson(const Json& json);
absl::StatusOr<Audit> ParseAudit(std::string bytes);

}  // namespace spherepow::audit
