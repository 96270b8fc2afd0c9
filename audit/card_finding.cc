#include "audit/card_finding.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "audit/claim/matching.h"
#include "audit/memory/finding.h"
#include "audit/wording.h"
#include "common/base/text.h"
#include "common/protocol/profile.h"

namespace spherepow::audit {
namespace {

using absl::StrCat;

// One figure of a card, which is its rate or its bandwidth.
struct Figure {
  double low;
  double high;
  double doubt;  // The share of its window that is in doubt.
  bool down;
  const char* verb;
  const char* unit;
  std::string (*format)(double);
};

JudgedCard Having(Result result, std::string reason) {
  JudgedCard card = {.reason = std::move(reason)};
  card.finding.result = result;
  return card;
}

JudgedCard LikeItsHost(Result result, std::string reason) {
  JudgedCard card = Having(result, std::move(reason));
  card.follows_host = true;
  return card;
}

JudgedCard Excused(std::string reason) {
  JudgedCard card = Having(Result::kInconclusive, std::move(reason));
  card.excuses_total = true;
  return card;
}

// Judges one card against any kind of card that it might stand for.
class CardJudge {
 public:
  CardJudge(const Audit& audit, size_t host, size_t card, const Finding& total,
            MemoryFinding memory)
      : audit_(audit),
        host_(audit.hosts[host]),
        entry_(audit.entry(host)),
        card_(host_.cards[card]),
        reported_(host_.devices[card]),
        down_(WasDown(audit, host)),
        rate_(InTops(audit, ShareOf(audit.evidence.terms, audit.window(), entry_, card_.proofs,
                                    card_.late_proofs, audit.leeway()))),
        memory_(std::move(memory)) {
    rate_.tops_low = std::min(rate_.tops_low, total.tops_low);
  }

  // A null `kind` has no bars.
  JudgedCard Judge(const CardKind* kind) const {
    JudgedCard card = Decide(kind);
    const Result result = card.finding.result;
    // A host that has cheated has proven nothing.
    if (entry_.verdict != fleet::Outcome::kFraud && !memory_.host_is_fraud) {
      card.finding = {rate_,
                      "",
                      memory_.bytes,
                      memory_.bytes_low,
                      memory_.bandwidth,
                      memory_.bandwidth_low,
                      memory_.bandwidth_high};
    }
    card.finding.result = result;
    card.kind = kind;
    if (kind != nullptr) card.finding.claimed_as = kind->name;
    if (memory_.asked && memory_.bytes == 0) card.unproven_memory = memory_.problem;
    return card;
  }

 private:
  JudgedCard Decide(const CardKind* kind) const {
    if (card_.sent_false_proof) return Having(Result::kFraud, "sent a false proof");
    // Bad memory gives false proofs, and an honest prover finds that out only after its chain.
    if (memory_.sent_false_proof) {
      return reported_.faulty ? Faulty() : Having(Result::kFraud, "sent a false proof of memory");
    }
    if (entry_.verdict == fleet::Outcome::kFraud || memory_.host_is_fraud) {
      return LikeItsHost(Result::kInconclusive, "proved nothing, since its host sent false proofs");
    }
    if (reported_.faulty) return Faulty();
    if (kind == nullptr) return JudgeWithoutBars();
    JudgedCard card = JudgeRate(*kind);
    JudgedCard memory = JudgeItsMemory(*kind);
    if (memory.excuses_total || memory.finding.result < card.finding.result) {
      memory.excuses_total |= card.excuses_total;
      card = std::move(memory);
    }
    // The claimed card may be the one that the prover cannot use.
    if (IsFailure(card.finding.result) && !host_.unusable_gpus.empty()) {
      return Excused(card.reason + ", but it may not be the GPU that is claimed");
    }
    if (card.finding.result == Result::kPass) card.reason = "reaches the bars of " + kind->name;
    return card;
  }

  JudgedCard JudgeWithoutBars() const {
    if (entry_.verdict == fleet::Outcome::kUnverified) return Unverified();
    if (card_.proofs > 0) return Having(Result::kPass, "proved its figures, and has no bar");
    if (down_) return LikeItsHost(Result::kDown, "delivered no proof while its host was down");
    JudgedCard card = Having(Result::kInconclusive, "delivered no proof" + SaidProblem());
    card.follows_host = entry_.delivered == 0 && reported_.problem.empty();
    return card;
  }

  JudgedCard JudgeRate(const CardKind& kind) const {
    if (kind.tops.pass == 0 || entry_.verdict == fleet::Outcome::kUnverified)
      return JudgeWithoutBars();
    JudgedCard card =
        Hold({rate_.tops_low, rate_.tops_high, entry_.doubt_seconds / audit_.seconds(), down_,
              "did", "TOPS", FormatTops},
             kind.tops);
    if (card.finding.result == Result::kPass || card.finding.result == Result::kDown) return card;
    if (LacksEngineOf(kind)) {
      return Excused(StrCat("ran the engine ", Printable(reported_.engine),
                            ", and the marks of the ", kind.name, " assume ", kind.engines,
                            kind.kernels.empty() ? "" : " with " + kind.kernels));
    }
    card.reason += SaidProblem();
    return card;
  }

  JudgedCard JudgeItsMemory(const CardKind& kind) const {
    if (reported_.device == "cpu" && !kind.is_described()) {
      return Having(Result::kShort, "is a CPU, and so no " + kind.name);
    }
    if (!kind.has_memory()) return Having(Result::kPass, "");
    if (memory_.occupied) {
      return audit_.standing ? Excused(memory_.problem) : Having(Result::kShort, memory_.problem);
    }
    const int64_t bar = MemoryBar(kind.memory_bytes);
    if (memory_.declared_bytes && *memory_.declared_bytes < bar) {
      return Having(Result::kShort,
                    StrCat("holds ", FormatGiga(*memory_.declared_bytes), " GB, under the bar of ",
                           FormatGiga(bar), " for ", kind.name,
                           memory_.declared_bytes == 0 ? ": it " + memory_.problem : ""));
    }
    JudgedCard card = Hold({memory_.bandwidth_low, memory_.bandwidth_high, memory_.doubt,
                            memory_.down, "read", "GB/s", FormatGiga},
                           kind.bandwidth);
    const Result result = card.finding.result;
    if (memory_.bytes == 0 && result != Result::kSlow) {
      return Having(memory_.down ? Result::kDown : Result::kInconclusive, memory_.problem);
    }
    // Without a bar on bandwidth, a prover could make each item anew and hold nothing.
    if (kind.bandwidth.pass == 0 && memory_.bytes_low < bar / 2) {
      return Having(Result::kInconclusive,
                    StrCat("read its data so slowly that only ", FormatGiga(memory_.bytes_low),
                           " GB must have been on the card"));
    }
    if (result != Result::kPass && !memory_.problem.empty())
      card.reason += "; it " + memory_.problem;
    return card;
  }

  // This is the one rule for blame: a figure is slow only with all doubt credited to it.
  JudgedCard Hold(const Figure& figure, Marks marks) const {
    const double bar = (1 - audit_.tolerance) * marks.pass;
    const double slow_bar = (1 - audit_.tolerance) * marks.slow;
    if (figure.low >= bar) return Having(Result::kPass, "");
    const double most = std::isinf(figure.high)
                            ? figure.high
                            : (1 - figure.doubt) * figure.high + figure.doubt * marks.pass;
    if (most < slow_bar) {
      return Having(Result::kSlow,
                    StrCat(figure.verb, " at most ", figure.format(most), " ", figure.unit,
                           ", under the bar of ", figure.format(slow_bar)));
    }
    const std::string did =
        StrCat(figure.verb, " ", figure.format(figure.low),
               std::isinf(figure.high) ? " or more" : " to " + figure.format(figure.high), " ",
               figure.unit);
    if (figure.down) return LikeItsHost(Result::kDown, did + ", and its host was down for a time");
    if (most < bar) {
      return Having(Result::kInconclusive,
                    StrCat(did, ", under the bar of ", figure.format(bar),
                           ", but we have not run on such a card, and call it slow only under ",
                           figure.format(slow_bar)));
    }
    return Having(Result::kInconclusive,
                  StrCat(did, ", and may or may not reach the bar of ", figure.format(bar)));
  }

  // Only a card that says that it is of the kind is excused, so an A100 is slow as an H100.
  bool LacksEngineOf(const CardKind& kind) const {
    if (kind.is_described() || reported_.engine.empty() || !IsNameOf(kind, reported_.name)) {
      return false;
    }
    const std::vector<std::string_view> engines = absl::StrSplit(kind.engines, " or ");
    return std::ranges::count(engines, reported_.engine) == 0 ||
           !absl::StrContains(reported_.name, kind.kernels);
  }

  JudgedCard Faulty() const {
    return Having(Result::kFaulty,
                  "failed a check, as its host says: " + Printable(reported_.problem));
  }

  static JudgedCard Unverified() {
    return LikeItsHost(Result::kInconclusive, "sent proofs that could not be verified");
  }

  std::string SaidProblem() const {
    return reported_.problem.empty() ? "" : StrCat(" (", Printable(reported_.problem), ")");
  }

  const Audit& audit_;
  const Host& host_;
  const fleet::Entry& entry_;
  const Card& card_;
  const ReportedDevice& reported_;
  bool down_;
  Finding rate_;
  MemoryFinding memory_;
};

}  // namespace

JudgedCards JudgeCards(const Audit& audit, size_t i, const Finding& total) {
  const Host& host = audit.hosts[i];
  const std::vector<CountedCards>& claimed = host.claim.cards;
  std::vector<MemoryFinding> memory = JudgeMemory(audit, i);
  std::vector<CardJudge> judges;
  std::vector<std::vector<int>> costs(host.cards.size());
  for (size_t card = 0; card < host.cards.size(); ++card) {
    const CardJudge& judge = judges.emplace_back(audit, i, card, total, std::move(memory[card]));
    for (const CountedCards& some : claimed) {
      const Result result = judge.Judge(&some.kind).finding.result;
      costs[card].push_back(static_cast<int>(Result::kPass) - static_cast<int>(result));
    }
  }
  std::vector<int64_t> places;
  places.reserve(claimed.size());
  for (const CountedCards& some : claimed) places.push_back(some.count);
  JudgedCards judged;
  const std::vector<std::optional<size_t>> kinds = Match(costs, places);
  for (size_t card = 0; card < kinds.size(); ++card) {
    judged.cards.push_back(judges[card].Judge(kinds[card] ? &claimed[*kinds[card]].kind : nullptr));
    if (kinds[card]) --places[*kinds[card]];
  }
  for (size_t kind = 0; kind < claimed.size(); ++kind) {
    if (places[kind] > 0) judged.missing.push_back({claimed[kind].kind, places[kind]});
  }
  return judged;
}

Finding InTops(const Audit& audit, const fleet::ProvenRate& rate) {
  const fleet::Terms& terms = audit.evidence.terms;
  const double tera_operations = OperationsPerNonce(terms.shape, terms.profile) / 1e12;
  return {.tops = rate.estimate * tera_operations,
          .tops_low = rate.low * tera_operations,
          .tops_high = rate.high * tera_operations};
}

bool WasDown(const Audit& audit, size_t host) {
  // A pause of ours can break a link, so it excuses an outage of its own length.
  return audit.entry(host).down_seconds > audit.window().paused_seconds;
}

}  // namespace spherepow::audit
