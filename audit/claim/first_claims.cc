#include "audit/claim/first_claims.h"

#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace spherepow::audit {
namespace {

struct FirstCard {
  const char* name;
  double tops;
  bool measured = false;
};

constexpr FirstCard kFirstCards[] = {
    {"H100", 1330, true}, {"H200", 1330, true}, {"GH200", 1060},   {"H100 NVL", 890},
    {"H200 NVL", 890},    {"H100 PCIe", 810},   {"B200", 1610},    {"A100", 220},
    {"A100 PCIe", 220},   {"A40", 100},         {"A30", 110},      {"A10", 80},
    {"L40S", 260},        {"L40", 120},         {"L4", 80},        {"RTX 6000 Ada", 260},
    {"RTX A6000", 110},   {"RTX 5090", 300},    {"RTX 4090", 230}, {"RTX 3090", 100}};

std::optional<double> PositiveNumber(std::string_view text) {
  double number = 0;
  if (absl::SimpleAtod(text, &number) && std::isfinite(number) && number > 0) return number;
  return std::nullopt;
}

// A card's name in lower case, without spaces and without the words that leave its rate alone.
std::string EssenceOf(std::string_view name) {
  std::string essence;
  for (std::string_view word :
       absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar(" -_"), absl::SkipEmpty())) {
    const bool memory = word.starts_with("hbm") ||
                        (word.ends_with("gb") && PositiveNumber(absl::StripSuffix(word, "gb")));
    if (memory || word.starts_with("sxm") || word == "nvidia" || word == "geforce" ||
        word == "generation") {
      continue;
    }
    essence += absl::StripPrefix(word, "rtx");
  }
  return essence;
}

// Takes "8x" off the front or "x8" off the end of a part in lower case, and returns the count.
double TakeFactor(std::string_view& part) {
  if (const size_t x = part.find('x'); x != part.npos) {
    if (const auto count = PositiveNumber(part.substr(0, x))) {
      part.remove_prefix(x + 1);
      return *count;
    }
  }
  // The x of "RTX 4090" follows a t.
  if (const size_t x = part.rfind('x'); x != part.npos && x > 0 && part[x - 1] != 't') {
    if (const auto count = PositiveNumber(part.substr(x + 1))) {
      part = part.substr(0, x);
      return *count;
    }
  }
  return 1;
}

std::optional<Claim> ReadRateOrCard(std::string_view part) {
  for (const auto& [unit, tops] : {std::pair{"tops", 1.0}, {"pops", 1e3}, {"gops", 1e-3}}) {
    if (!part.ends_with(unit)) continue;
    if (const auto number = PositiveNumber(absl::StripSuffix(part, unit))) {
      return Claim{.tops = *number * tops};
    }
  }
  for (const FirstCard& card : kFirstCards) {
    if (EssenceOf(card.name) == EssenceOf(part)) {
      return Claim{.tops = card.tops, .estimated = !card.measured};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Claim> ReadFirstClaim(std::string_view text) {
  Claim claim = {.text = std::string(absl::StripAsciiWhitespace(text))};
  // The plus sign of "1e+03TOPS" joins no parts, but that of "PCIe+A100" does.
  const std::string plain = absl::StrReplaceAll(
      absl::AsciiStrToLower(text), {{"×", "x"}, {"*", "x"}, {"\u00a0", " "}, {"e+0", "e0"}});
  for (std::string_view part : absl::StrSplit(plain, '+')) {
    const double count = TakeFactor(part);
    const std::optional<Claim> one = ReadRateOrCard(absl::StripAsciiWhitespace(part));
    if (!one) return std::nullopt;
    claim.tops += count * one->tops;
    claim.estimated |= one->estimated;
  }
  claim.slow_tops = claim.tops;
  return claim.tops > 0 && claim.tops <= 1e9 ? std::optional(claim) : std::nullopt;
}

}  // namespace spherepow::audit
