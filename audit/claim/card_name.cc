#include "audit/claim/card_name.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/spelling.h"

namespace spherepow::audit {
namespace {

using Words = std::set<std::string_view>;

constexpr std::string_view kSeparators = " \t-_():";

// These words say nothing of which card is meant.
constexpr std::string_view kFillerWords = "gpu gpus card cards tesla tensor core";

// Sellers round a size, and mean GB or GiB by it.
constexpr double kSizeSlack = 0.04;

Words WordsIn(std::string_view list) { return absl::StrSplit(list, ' ', absl::SkipEmpty()); }

const Words& Vocabulary() {
  static const Words vocabulary = [] {
    Words words = WordsIn(kFillerWords);
    for (const ListedCard& card : CardTable()) {
      words.merge(WordsIn(card.needed_words));
      words.merge(WordsIn(card.optional_words));
    }
    return words;
  }();
  return vocabulary;
}

// Takes the longest known word off the front. A word never ends inside a number, so "a1000" does
// not begin with "a100".
std::string_view TakeWord(std::string_view& text) {
  std::string_view longest;
  for (const std::string_view word : Vocabulary()) {
    if (word.size() <= longest.size() || !text.starts_with(word)) continue;
    const bool splits_number = text.size() > word.size() && absl::ascii_isdigit(word.back()) &&
                               absl::ascii_isdigit(text[word.size()]);
    if (!splits_number) longest = word;
  }
  text.remove_prefix(longest.size());
  return longest;
}

// Takes digits and points off the front, with the spaces around them.
std::string_view TakeDigits(std::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  text = absl::StripLeadingAsciiWhitespace(text.substr(digits.size()));
  return digits;
}

// Takes a count off the front, as "8x", "x8" or, at the very end, ":8".
std::string_view TakeCount(std::string_view& text) {
  std::string_view rest = text;
  const bool colon = absl::ConsumePrefix(&rest, ":");
  const bool times = !colon && absl::ConsumePrefix(&rest, "x");
  const std::string_view digits = TakeDigits(rest);
  const bool is_count = colon ? rest.empty() && !Vocabulary().contains(digits)
                              : times || absl::ConsumePrefix(&rest, "x");
  if (digits.empty() || !is_count) return {};
  text = rest;
  return digits;
}

// Takes a size off the front, as "80gb", "80 gib" or "80g".
std::optional<double> TakeSize(std::string_view& text) {
  std::string_view rest = text;
  double size = 0;
  if (!absl::SimpleAtod(TakeDigits(rest), &size)) return std::nullopt;
  for (const std::string_view unit : {"gib", "gb", "g"}) {
    if (!absl::ConsumePrefix(&rest, unit)) continue;
    text = rest;
    return size;
  }
  return std::nullopt;
}

// A name, taken apart.
struct NameParts {
  Words words;
  std::optional<int64_t> count;
  std::optional<double> size;
};

std::string SuggestionFor(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ListedCard& card : CardTable()) names.push_back(card.kind.name);
  const std::optional<std::string_view> meant = LikelyMeaning(name, names);
  return meant ? absl::StrCat("did you mean ", *meant, "?")
               : "`spherepow audit --cards` lists the cards";
}

// The error for the word of `name` that holds the place `at`.
absl::Status UnknownWord(std::string_view name, size_t at) {
  const size_t begin = name.find_last_of(kSeparators, at) + 1;
  const std::string_view word = name.substr(begin, name.find_first_of(kSeparators, at) - begin);
  std::string advice = SuggestionFor(name);
  if (WordsIn("mig shared vgpu grid").contains(word)) {
    advice = "a part of a card is claimed by its figures, as in 1x(180TOPS,10GB,350GB/s)";
  } else if (word == "hgx" || word == "dgx") {
    advice = "a board does not say how many cards it holds, so name them, as in 8xH100";
  } else if (std::ranges::all_of(word, absl::ascii_isdigit) && word.size() < 4) {
    advice = absl::StrCat("write ", word, "x for a count, or ", word, "GB for a size");
  }
  return absl::InvalidArgumentError(absl::StrCat(Quoted(word), " is not understood: ", advice));
}

absl::StatusOr<NameParts> TakeApart(std::string_view name) {
  if (name.starts_with('-')) return absl::InvalidArgumentError("it begins with a minus sign");
  NameParts parts;
  for (std::string_view rest = name; !rest.empty();) {
    if (absl::ascii_isspace(rest.front())) {
      rest = absl::StripLeadingAsciiWhitespace(rest);
    } else if (const std::string_view word = TakeWord(rest); !word.empty()) {
      const bool is_model = std::ranges::any_of(word, absl::ascii_isdigit);
      if (!parts.words.insert(word).second && is_model) {
        return absl::InvalidArgumentError(absl::StrCat("it says ", word, " twice"));
      }
    } else if (const std::string_view digits = TakeCount(rest); !digits.empty()) {
      if (parts.count) return absl::InvalidArgumentError("it gives two counts");
      SP_ASSIGN_OR_RETURN(parts.count, ReadCardCount(digits));
    } else if (const std::optional<double> size = TakeSize(rest)) {
      if (parts.size && parts.size != size) return absl::InvalidArgumentError("it gives two sizes");
      parts.size = size;
    } else if (kSeparators.find(rest.front()) != std::string_view::npos) {
      rest.remove_prefix(1);
    } else {
      return UnknownWord(name, name.size() - rest.size());
    }
  }
  for (const std::string_view filler : WordsIn(kFillerWords)) parts.words.erase(filler);
  return parts;
}

bool AllowsAll(const ListedCard& card, const Words& words) {
  Words allowed = WordsIn(card.needed_words);
  allowed.merge(WordsIn(card.optional_words));
  return std::ranges::includes(allowed, words);
}

bool IsNear(double size, const CardKind& kind) {
  return std::ranges::any_of(std::array{1e9, 0x1p30}, [&](double unit) {
    return std::abs(size * unit / static_cast<double>(kind.memory_bytes) - 1) <= kSizeSlack;
  });
}

absl::Status NoSuchSize(double size, const std::vector<const CardKind*>& kinds) {
  std::vector<std::string> sizes;
  for (const CardKind* kind : kinds) {
    const double gibibytes = static_cast<double>(kind->memory_bytes) / 0x1p30;
    sizes.push_back(gibibytes > 0
                        ? absl::StrFormat("the %s has %.0f GiB", kind->name, gibibytes)
                        : absl::StrFormat("the table has no size for the %s", kind->name));
  }
  return absl::InvalidArgumentError(absl::StrFormat("%g GB is not the size of one such card: %s",
                                                    size, absl::StrJoin(sizes, ", ")));
}

}  // namespace

absl::StatusOr<int64_t> ReadCardCount(std::string_view digits) {
  int64_t count = 0;
  if (absl::SimpleAtoi(digits, &count) && count >= 1 && count <= kMostClaimedCards) return count;
  return absl::InvalidArgumentError(absl::StrCat(
      "the count ", Quoted(digits), " is not a whole number from 1 to ", kMostClaimedCards));
}

absl::StatusOr<CountedCards> ReadCardName(std::string_view name) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"max-q", "maxq"},
                                                                              {"max_q", "maxq"},
                                                                              {"max q", "maxq"},
                                                                              {"pci-e", "pcie"},
                                                                              {"480 gb", "480gb"}});
  SP_ASSIGN_OR_RETURN(const NameParts parts, TakeApart(plain));
  std::vector<const CardKind*> named;
  std::vector<std::string_view> unfinished;  // The cards that more words could name.
  for (const ListedCard& card : CardTable()) {
    if (!AllowsAll(card, parts.words)) continue;
    if (std::ranges::includes(parts.words, WordsIn(card.needed_words))) {
      named.push_back(&card.kind);
    } else {
      unfinished.push_back(card.kind.name);
    }
  }
  for (const CardKind* kind : named) {
    if (!parts.size || IsNear(*parts.size, *kind))
      return CountedCards{*kind, parts.count.value_or(1)};
  }
  if (!named.empty()) return NoSuchSize(*parts.size, named);
  constexpr size_t kMostSuggestions = 4;
  if (unfinished.empty() || unfinished.size() > kMostSuggestions) {
    return absl::InvalidArgumentError("no card that we know has that name: " +
                                      SuggestionFor(plain));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the name is not whole: did you mean ", absl::StrJoin(unfinished, " or "), "?"));
}

bool IsNameOf(const CardKind& kind, std::string_view reported_name) {
  // OpenCL names an AMD card by its target, which the MI300X and the MI325X share.
  if (kind.name.starts_with("MI3") && reported_name.starts_with("gfx942")) return true;
  // An engine may add its kernels to a name, after a comma.
  const auto read = ReadCardName(reported_name.substr(0, reported_name.find(',')));
  return read.ok() && read->kind == kind;
}

}  // namespace spherepow::audit
