#include "audit/claim/claim.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "audit/claim/first_claims.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow::audit {
namespace {

constexpr size_t kLongestClaim = 1000;
constexpr double kMostTops = 1e9;
// These bound what one described card can have.
constexpr double kLeastBytes = 1e6;
constexpr double kMostBytes = 1e13;
constexpr double kMostBandwidth = 1e15;

struct Unit {
  std::string_view name;
  double value;
};

constexpr Unit kRateUnits[] = {{"tops", 1}, {"pops", 1e3}, {"gops", 1e-3}};
constexpr Unit kSizeUnits[] = {{"mb", 1e6},     {"gb", 1e9},     {"tb", 1e12},
                               {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};

// Reads a number above 0 with one of the units, such as "1.4 pops".
std::optional<double> ReadFigure(std::string_view text, std::span<const Unit> units) {
  text = absl::StripAsciiWhitespace(text);
  for (const auto& [name, value] : units) {
    double number = 0;
    if (text.ends_with(name) && absl::SimpleAtod(absl::StripSuffix(text, name), &number) &&
        std::isfinite(number) && number > 0) {
      return number * value;
    }
  }
  return std::nullopt;
}

// Splits a claim at each plus sign and comma outside brackets. The plus sign of "1e+03" joins no
// parts, but that of "pcie+2xa100" does.
std::vector<std::string_view> PartsOf(std::string_view text) {
  std::vector<std::string_view> parts;
  size_t begin = 0;
  bool in_brackets = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i < text.size()) {
      if (text[i] == '(' || text[i] == ')') in_brackets = text[i] == '(';
      const bool in_exponent = i >= 2 && text[i - 1] == 'e' && absl::ascii_isdigit(text[i - 2]) &&
                               !text.substr(0, i).ends_with("hbm2e") &&
                               !text.substr(0, i).ends_with("hbm3e");
      if (in_brackets || !(text[i] == ',' || (text[i] == '+' && !in_exponent))) continue;
    }
    parts.push_back(absl::StripAsciiWhitespace(text.substr(begin, i - begin)));
    begin = i + 1;
  }
  return parts;
}

// Takes "2x" off the front of a part with figures, or "x2" off its end, and returns the "2".
std::string_view TakeMultiplier(std::string_view& part) {
  const size_t x = part.find('x');
  if (x == std::string_view::npos) return "1";
  const std::string_view before = absl::StripAsciiWhitespace(part.substr(0, x));
  const std::string_view after = absl::StripAsciiWhitespace(part.substr(x + 1));
  const bool comes_first = before.find("ops") == std::string_view::npos;
  part = comes_first ? after : before;
  return comes_first ? before : after;
}

// Reads what stands between the brackets of "(1300tops,80gb,2500gb/s)".
absl::StatusOr<CardKind> ReadDescription(std::string_view figures) {
  std::optional<double> tops;
  std::optional<double> bytes;
  std::optional<double> bandwidth;
  for (std::string_view figure : absl::StrSplit(figures, ',')) {
    figure = absl::StripAsciiWhitespace(figure);
    const bool is_rate = figure.ends_with("ops");
    std::optional<double>& slot = is_rate ? tops : figure.ends_with("/s") ? bandwidth : bytes;
    if (slot) return absl::InvalidArgumentError(Quoted(figure) + " is the second of its kind");
    slot = is_rate ? ReadFigure(figure, kRateUnits)
                   : ReadFigure(absl::StripSuffix(figure, "/s"), kSizeUnits);
    if (!slot) {
      return absl::InvalidArgumentError(Quoted(figure) +
                                        " is not a figure such as 1300TOPS, 80GB or 2500GB/s");
    }
  }
  if (!tops || bytes.has_value() != bandwidth.has_value()) {
    return absl::InvalidArgumentError(
        "a card has a rate, and may have both a size and a bandwidth, as in "
        "(1300TOPS,80GB,2500GB/s); a size alone could be met by any disk");
  }
  CardKind kind = {.name = absl::StrCat("(", *tops, "TOPS"), .tops = {*tops, *tops}};
  if (bytes) {
    if (*bytes < kLeastBytes || *bytes > kMostBytes || *bandwidth > kMostBandwidth) {
      return absl::InvalidArgumentError("a card has from 1MB to 10TB, at up to 1000TB/s");
    }
    kind.memory_bytes = std::llround(*bytes);
    kind.bandwidth = {*bandwidth, *bandwidth};
    absl::StrAppend(&kind.name, ",", *bytes / 1e9, "GB,", *bandwidth / 1e9, "GB/s");
  }
  kind.name += ")";
  return kind;
}

void AddCards(const CountedCards& cards, Claim& claim) {
  claim.tops += static_cast<double>(cards.count) * cards.kind.tops.pass;
  claim.slow_tops += static_cast<double>(cards.count) * cards.kind.tops.slow;
  claim.estimated |= cards.kind.estimated;
  const auto same = std::ranges::find(claim.cards, cards.kind, &CountedCards::kind);
  if (same == claim.cards.end()) {
    claim.cards.push_back(cards);
  } else {
    same->count += cards.count;
  }
}

absl::Status AddPart(std::string_view part, Claim& claim) {
  if (part.empty()) return absl::InvalidArgumentError("a part of it is empty");
  if (part.find("ops") == std::string_view::npos && part.find("b/s") == std::string_view::npos) {
    const absl::StatusOr<CountedCards> cards = ReadCardName(part);
    if (double rate = 0; !cards.ok() && absl::SimpleAtod(part, &rate) && rate > 0) {
      return absl::InvalidArgumentError(absl::StrCat("did you mean ", part, "TOPS?"));
    }
    if (cards.ok()) AddCards(*cards, claim);
    return cards.status();
  }
  const std::string_view multiplier = TakeMultiplier(part);
  if (part.starts_with('(') && part.ends_with(')')) {
    SP_ASSIGN_OR_RETURN(const CardKind kind, ReadDescription(part.substr(1, part.size() - 2)));
    SP_ASSIGN_OR_RETURN(const int64_t count, ReadCardCount(multiplier));
    AddCards({kind, count}, claim);
    return absl::OkStatus();
  }
  const std::optional<double> times = ReadFigure(multiplier, {{{"", 1}}});
  const std::optional<double> tops = ReadFigure(part, kRateUnits);
  if (!times || !tops) {
    return absl::InvalidArgumentError("a rate is a number above 0 and TOPS, POPS or GOPS");
  }
  claim.tops += *times * *tops;
  claim.slow_tops += *times * *tops;
  return absl::OkStatus();
}

absl::Status ReadParts(Claim& claim) {
  if (claim.text.size() > kLongestClaim) {
    return absl::InvalidArgumentError(absl::StrCat("it has over ", kLongestClaim, " bytes"));
  }
  // Text that was copied from a page may have these signs, spaces and dashes.
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(claim.text), {{"×", "x"},
                                                                                    {"*", "x"},
                                                                                    {"\u00a0", " "},
                                                                                    {"\u202f", " "},
                                                                                    {"\u2011", "-"},
                                                                                    {"\u2013", "-"},
                                                                                    {"®", " "},
                                                                                    {"™", " "}});
  for (const std::string_view part : PartsOf(plain)) SP_RETURN_IF_ERROR(AddPart(part, claim));
  if (!(claim.tops <= kMostTops) || (claim.tops == 0 && claim.cards.empty())) {
    return absl::InvalidArgumentError("its rate is not above 0 and at most a billion TOPS");
  }
  return claim.cards.empty() ? absl::OkStatus()
                             : ReadCardCount(absl::StrCat(claim.card_count())).status();
}

}  // namespace

int64_t Claim::card_count() const {
  int64_t count = 0;
  for (const CountedCards& some : cards) count += some.count;
  return count;
}

bool Claim::names_memory() const {
  return std::ranges::any_of(cards,
                             [](const CountedCards& some) { return some.kind.has_memory(); });
}

absl::StatusOr<Claim> ParseClaim(std::string_view field, std::string_view text) {
  Claim claim = {.text = std::string(absl::StripAsciiWhitespace(text))};
  const absl::Status status = ReadParts(claim);
  if (status.ok()) return claim;
  return absl::InvalidArgumentError(absl::StrCat(
      field, " is ", Quoted(text),
      "; it must be cards such as 8xH100, or a rate such as 1400TOPS; ", status.message()));
}

std::optional<Claim> ReadRecordedClaim(int64_t card_table, std::string_view text) {
  if (text.empty()) return Claim();
  if (card_table == 1) return ReadFirstClaim(text);
  const absl::StatusOr<Claim> claim = ParseClaim("claim", text);
  return card_table == kCardTable && claim.ok() ? std::optional(*claim) : std::nullopt;
}

}  // namespace spherepow::audit
