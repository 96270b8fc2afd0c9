#include "audit/extract.h"

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"

namespace spherepow::audit {
namespace {

// A verifier may run on another of the hosts, and its errors may hold its address.
void HideVerifiers(Evidence& evidence) {
  int number = 0;
  for (fleet::Voter& voter : evidence.terms.verifiers)
    voter.address = absl::StrCat("verifier ", ++number);
  for (fleet::Vote& vote : evidence.windows[0].entries[0].votes) {
    if (!vote.problem.empty()) vote.problem = "the verifier gave no verdict";
  }
}

// Stored records hold signatures of what this returns, so its result is part of the format.
Audit UnsignedExtract(const Audit& audit, size_t host) {
  const fleet::Window& whole = audit.window();
  const fleet::Window window = {.block_hash = whole.block_hash,
                                .block_height = whole.block_height,
                                .entries = {audit.entry(host)},
                                .start_time = whole.start_time,
                                .start_skew_seconds = whole.start_skew_seconds,
                                .window_seconds = whole.window_seconds,
                                .paused_seconds = whole.paused_seconds,
                                .interrupted = whole.interrupted};
  Audit extract = {
      .format = audit.format,
      .signer = audit.signer,
      .tolerance = audit.tolerance,
      .hosts = {audit.hosts[host]},
      .evidence = {audit.evidence.signer, audit.evidence.terms, {window}},
      .version = audit.version,
      .card_table = audit.card_table,
      .standing = audit.standing,
      .burn_in_windows = audit.burn_in_windows,
      .memory = {audit.memory.seconds, audit.memory.paused_seconds, audit.memory.interrupted},
      .cut_from = std::ssize(audit.hosts)};
  for (const Chain& chain : audit.memory.chains) {
    if (chain.host == static_cast<int64_t>(host))
      extract.memory.chains.emplace_back(chain).host = 0;
  }
  HideVerifiers(extract.evidence);
  return extract;
}

absl::Status SignBothParts(const fleet::SigningKey& key, Audit& audit) {
  SP_ASSIGN_OR_RETURN(audit.evidence.signature, key.Sign(SignedText(audit.evidence)));
  SP_ASSIGN_OR_RETURN(audit.signature, key.Sign(SignedText(audit)));
  return absl::OkStatus();
}

}  // namespace

absl::Status SignWithExtracts(const fleet::SigningKey& key, Audit& audit) {
  audit.extracts.clear();
  for (size_t host = 0; host < audit.hosts.size(); ++host) {
    Audit extract = UnsignedExtract(audit, host);
    SP_RETURN_IF_ERROR(SignBothParts(key, extract));
    audit.extracts.push_back({extract.evidence.signature, extract.signature});
  }
  return SignBothParts(key, audit);
}

Audit Extract(const Audit& audit, size_t host) {
  Audit extract = UnsignedExtract(audit, host);
  extract.evidence.signature = audit.extracts[host].evidence_signature;
  extract.signature = audit.extracts[host].signature;
  return extract;
}

}  // namespace spherepow::audit
