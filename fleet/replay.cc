#include "fleet/replay.h"

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/protocol/difficulty.h"
#include "common/protocol/sample.h"
#include "fleet/rate.h"
#include "fleet/rules.h"

namespace spherepow::fleet {
namespace {

// A signer could raise a rate by shortening the time, so each time must be one that a window gives.
absl::Status CheckTimes(const Terms& terms, const Window& window, const Entry& entry) {
  if (terms.format == 1) return absl::OkStatus();
  const double length = LengthOf(terms, window);
  const double slack = 1 + 1e-9;  // For the rounding of a sum.
  const bool finished_count = entry.count > 0 && entry.seconds > 0 &&
                              IsPlausibleCount(entry.delivered, entry.count,
                                               PassRate(terms.shape.vocab_size, entry.r_target));
  return CheckAll({
      {entry.seconds >= length || finished_count,
       "seconds is less than the window, and no count was finished"},
      // Format 2 was written with deadlines that a delay could move.
      {terms.format == 2 || entry.seconds <= slack * (length + terms.grace_seconds),
       "seconds is more than the window and its grace"},
      {entry.down_seconds >= 0 && entry.down_seconds <= slack * length,
       "down_seconds is not a part of the window"},
      {entry.doubt_seconds >= 0 && entry.doubt_seconds <= slack * length,
       "doubt_seconds is not a part of the window"},
  });
}

absl::Status CheckProofs(const Terms& terms, const Entry& entry) {
  const auto admissible = [&](const Proof& proof) {
    return IsAdmissible(proof, entry.r_target) && (entry.count == 0 || proof.nonce < entry.count);
  };
  const bool only_sample = KeepsOnlyItsSample(terms, entry);
  const int64_t kept = only_sample ? std::min(entry.delivered, terms.sample_size) : entry.delivered;
  constexpr int64_t kMost = INT64_MAX / 2;
  return CheckAll({
      {std::min({entry.count, entry.repeats, entry.dropped, entry.late_proofs}) >= 0 &&
           std::max(entry.delivered, entry.late_proofs) <= kMost,
       "a count is out of range"},
      {std::ranges::all_of(entry.proofs, admissible),
       "proofs has one that should have been dropped"},
      {std::ranges::adjacent_find(entry.proofs, std::greater_equal(), &Proof::nonce) ==
           entry.proofs.end(),
       "proofs has a nonce twice or out of order"},
      {kept != entry.delivered || DigestOf(entry.proofs) == entry.digest,
       "digest is not that of the proofs"},
      {std::ssize(entry.proofs) == kept, "delivered does not match the proofs"},
  });
}

bool FitsSample(const Terms& terms, const Vote& vote, std::span<const Proof> sample) {
  if (vote.verdict != Outcome::kFraud) return vote.invalid == 0 && vote.invalid_nonce == -1;
  return vote.invalid >= 1 && vote.invalid <= std::ssize(sample) &&
         (terms.format == 1 || std::ranges::count(sample, vote.invalid_nonce, &Proof::nonce) == 1);
}

// A ballot ends without a verdict only when the votes that are missing could not have given one.
bool IsSettled(const Terms& terms, const Entry& entry) {
  if (entry.verdict != Outcome::kUnverified) return true;
  return std::ranges::all_of(std::array{Outcome::kHonest, Outcome::kFraud}, [&](Outcome missing) {
    std::vector<Vote> votes = entry.votes;
    for (Vote& vote : votes) vote.verdict = vote.verdict == Outcome::kNone ? missing : vote.verdict;
    return Majority(votes, terms.verifiers) == Outcome::kUnverified;
  });
}

absl::Status CheckEntry(const Terms& terms, const Window& window, const Entry& entry,
                        const PublicKey& signer) {
  SP_RETURN_IF_ERROR(ValidateRound(RoundOf(terms, window, entry)));
  SP_RETURN_IF_ERROR(CheckAll({
      {signer.HasSigned(CommitmentStatement(window, entry), entry.commitment_signature),
       "commitment_signature is not the signer's"},
      {CommitmentTo(entry.seed) == entry.commitment, "seed is not the one committed to"},
      {IsFreshSeed(entry.seed), "seed is not 128 bits in hexadecimal"},
      {entry.votes.size() == (entry.proofs.empty() ? 0 : terms.verifiers.size()),
       "votes does not match the verifiers"},
  }));
  SP_RETURN_IF_ERROR(CheckAll({{Majority(entry.votes, terms.verifiers) == entry.verdict,
                                "verdict is not the majority's"}}));
  SP_RETURN_IF_ERROR(CheckProofs(terms, entry));
  SP_RETURN_IF_ERROR(CheckTimes(terms, window, entry));
  const std::vector<Proof> sample = SampleRequest(terms, window, entry).proofs;
  const auto fits = [&](const Vote& vote) { return FitsSample(terms, vote, sample); };
  return CheckAll({
      {DigestOf(sample) == entry.sample_digest,
       "sample_digest is not that of the sample which the seed draws"},
      {std::ranges::all_of(entry.votes, fits), "a vote's invalid proofs do not fit its verdict"},
      {terms.format == 1 || IsSettled(terms, entry),
       "votes leaves out a verifier that could decide"},
      {WeightOf(entry) == entry.weight, "weight does not follow from the verdict"},
  });
}

std::string PlaceOf(const Entry& entry) { return "participant " + Quoted(entry.public_key); }

// Cuts the request for an entry's sample down to `size` proofs.
absl::Status Narrow(const Entry& entry, int64_t size, VerifyRequest& request) {
  if (entry.verdict == Outcome::kHonest) {
    SP_ASSIGN_OR_RETURN(const std::string seed, FreshSeed());
    request.proofs = DrawSample(request.proofs, size, seed);
    return absl::OkStatus();
  }
  // A smaller sample could miss the fraud, so it is the proof that a vote names, if one does.
  const auto vote = std::ranges::find(entry.votes, Outcome::kFraud, &Vote::verdict);
  const auto named = std::ranges::find(request.proofs, vote->invalid_nonce, &Proof::nonce);
  if (named != request.proofs.end()) request.proofs = {Proof(*named)};
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAll(std::initializer_list<Requirement> requirements) {
  for (const auto& [holds, otherwise] : requirements) {
    if (!holds) return absl::DataLossError(otherwise);
  }
  return absl::OkStatus();
}

absl::Status At(std::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return {absl::IsUnavailable(status) ? status.code() : absl::StatusCode::kDataLoss,
          absl::StrCat(place, ": ", status.message())};
}

bool IsFreshSeed(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

bool IsRecordedTime(const std::string& text) {
  absl::Time time;
  return absl::ParseTime(kTimeFormat, text, &time, nullptr) &&
         absl::FormatTime(kTimeFormat, time, absl::UTCTimeZone()) == text;
}

absl::Status CheckSignature(const PublicKey& signer, const std::string& named_signer,
                            std::string_view text, std::string_view signature) {
  return CheckAll(
      {{named_signer == signer.Hex(),
        absl::StrCat("it names the signer ", Quoted(named_signer), ", not ", signer.Hex())},
       {signer.HasSigned(text, signature), "it has been changed since it was signed"}});
}

absl::Status CheckTerms(const Terms& terms) {
  std::set<std::string_view> addresses;
  for (const Voter& voter : terms.verifiers) {
    SP_RETURN_IF_ERROR(
        CheckAll({{voter.weight >= 1 && voter.weight <= kMaxVerifierWeight,
                   "a verifier's weight is out of range"},
                  {addresses.insert(voter.address).second, "a verifier votes twice"}}));
  }
  return CheckAll(
      {{terms.sample_size >= 1 && terms.sample_size <= kMaxProofs, "sample_size is out of range"},
       {terms.arithmetic == kArithmeticId, "arithmetic is not one that a window is run in"},
       {terms.format == 1 || (terms.seconds > 0 && terms.grace_seconds >= 0),
        "seconds or grace_seconds is out of range"},
       {!addresses.empty(), "it has no verifiers"}});
}

absl::Status CheckWindow(const Terms& terms, const Window& window, const PublicKey& signer) {
  SP_RETURN_IF_ERROR(CheckAll({
      {!window.entries.empty(), "it has no participants"},
      {IsRecordedTime(window.start_time), "start_time is not a time"},
      {std::min({window.start_skew_seconds, window.window_seconds, window.paused_seconds}) >= 0,
       "a time is negative"},
      {terms.format < 3 || window.window_seconds <= terms.seconds,
       "window_seconds is more than seconds"},
      {window.paused_seconds <= (1 + 1e-9) * (terms.seconds + terms.grace_seconds),
       "paused_seconds is more than the window and its grace"},
  }));
  std::set<std::string_view> keys;
  for (const Entry& entry : window.entries) {
    const bool fresh = keys.insert(entry.public_key).second;
    SP_RETURN_IF_ERROR(At(PlaceOf(entry), fresh ? CheckEntry(terms, window, entry, signer)
                                                : absl::DataLossError("it is there twice")));
  }
  return absl::OkStatus();
}

absl::Status CheckVerdicts(const Terms& terms, const Window& window, const VerifyFunction& verify,
                           int64_t sample_size) {
  for (const Entry& entry : window.entries) {
    if (entry.verdict != Outcome::kHonest && entry.verdict != Outcome::kFraud) continue;
    VerifyRequest request = SampleRequest(terms, window, entry);
    if (sample_size < std::ssize(request.proofs)) {
      SP_RETURN_IF_ERROR(Narrow(entry, sample_size, request));
    }
    const auto verdict = verify(request);
    if (!verdict.ok()) {
      return absl::UnavailableError(
          absl::StrCat(PlaceOf(entry), ": could not verify: ", verdict.status().message()));
    }
    if (verdict->fraud != (entry.verdict == Outcome::kFraud)) {
      return absl::DataLossError(absl::StrCat(PlaceOf(entry), ": verdict is ",
                                              OutcomeName(entry.verdict), ", but the sample has ",
                                              verdict->invalid.size(), " invalid proofs"));
    }
  }
  return absl::OkStatus();
}

}  // namespace spherepow::fleet
