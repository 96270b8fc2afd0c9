#include "audit/claim/claim.h"

#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "audit/claim/card_list.h"
#include "audit/claim/first_claims.h"
#include "common/base/columns.h"
#include "common/protocol/sha256.h"
#include "tests/support/status.h"

namespace spherepow::testing {
namespace {

using namespace audit;
using ::testing::HasSubstr;

// How a claim is read, as "8 H100, 4 A100 40GB", or the error.
std::string Reading(std::string_view text) {
  const absl::StatusOr<Claim> claim = ParseClaim("--claim", text);
  if (!claim.ok()) return std::string(claim.status().message());
  return absl::StrJoin(claim->cards, ", ", [](std::string* out, const CountedCards& cards) {
    absl::StrAppend(out, cards.count, " ", cards.kind.name);
  });
}

CardKind KindOf(std::string_view text) { return ParseClaim("", text).value().cards.at(0).kind; }

TEST(Claim, ABareRateNamesNoCardHoweverItIsTyped) {
  for (const char* text : {"1400TOPS", " 1400 tops ", "1400\u00a0TOPS", "1.4POPS", "1.4e+03TOPS",
                           "2x700TOPS", "700TOPS x 2", "1400000GOPS", "1000TOPS + 400TOPS"}) {
    EXPECT_DOUBLE_EQ(ParseClaim("", text).value_or(Claim()).tops, 1400) << text;
    EXPECT_EQ(Reading(text), "");
  }
}

TEST(Claim, IsReadAsMarketplacesSchedulersAndDriversSpellIt) {
  const std::map<std::string, std::vector<const char*>> spellings = {
      {"1 H100",
       {"1x H100 SXM5 80GB", "H100 80G", "H100-SXM-80GB", "H100:1", "H100_NVLINK_80GB:1",
        "H100_SXM", "NVIDIA H100 Tensor Core GPU", "NVIDIA H100 80GB HBM3", "h100sxm",
        "H100 80 GiB"}},
      {"2 H100", {"H100-SXM:2", "H100+H100"}},
      {"8 H100",
       {"8x H100 (80 GB SXM5)", "8× H100", "H100 SXM(x8)", "H100*8", "H100-SXM:8", "8 x h100",
        "gpu:nvidia_h100_80gb_hbm3:8", "gpu_8x_h100_sxm5", "nvidia_h100_80gb_hbm3:8", "H100x8",
        "H100 SXM5 x 8", "4xH100+4xH100", "H100 8x80GB", "8x NVIDIA® H100\u2011SXM GPUs"}},
      {"1 H100 NVL", {"NVIDIA H100 NVL"}},
      {"2 H100 NVL", {"2x NVIDIA H100 94GB"}},
      {"8 H100 NVL", {"H100-NVL:8"}},
      {"1 H100 PCIe", {"NVIDIA H100 PCIe", "H100 PCI-E 80GB"}},
      {"8 H200", {"8x H200 SXM5 141GB", "H200-SXM:8"}},
      {"1 H20", {"NVIDIA H20"}},
      {"1 GH200", {"GH200-480GB", "GH200 96GB", "NVIDIA GH200 480 GB"}},
      {"1 GH200 144GB", {"NVIDIA GH200 144G HBM3e"}},
      {"1 B200", {"NVIDIA B200", "B200 180GB", "B200 192GB"}},
      {"1 B300", {"NVIDIA B300 SXM6 AC", "B300 288GB"}},
      {"1 A100 40GB",
       {"A100", "A100 SXM", "A100-1x", "A100-SXM4-40GB", "A100_SXM4", "NVIDIA-A100-SXM4-40GB"}},
      {"2 A100 40GB", {"A100:2"}},
      {"4 A100 40GB", {"gpu:a100:4"}},
      {"8 A100 80GB", {"A100-80GB-SXM:8"}},
      {"1 A100 PCIe 40GB", {"A100-PCIe-40GB", "A100 PCIe"}},
      {"1 A100 PCIe 80GB", {"NVIDIA A100 80GB PCIe"}},
      {"1 A10", {"1x NVIDIA A10", "A10 24GB"}},
      {"1 A10G", {"a10g"}},
      {"1 A40", {"NVIDIA A40"}},
      {"1 L40", {"NVIDIA L40"}},
      {"1 L40S", {"L40S-48GB", "NVIDIA L40s"}},
      {"1 RTX A4000", {"NVIDIA RTX A4000"}},
      {"1 RTX A6000", {"NVIDIA-RTX-A6000"}},
      {"2 RTX A6000", {"2x RTX A6000 48GB", "RTXA6000:2"}},
      {"1 RTX 5000 Ada", {"NVIDIA RTX 5000 Ada Generation"}},
      {"1 RTX 6000 Ada", {"RTX6000-Ada"}},
      {"1 RTX PRO 6000 Max-Q", {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition"}},
      {"1 RTX PRO 6000 Workstation", {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition"}},
      {"1 RTX 3080", {"NVIDIA GeForce RTX 3080"}},
      {"1 RTX 4080 SUPER", {"NVIDIA GeForce RTX 4080 SUPER"}},
      {"1 RTX 4090", {"4090", "NVIDIA GeForce RTX 4090", "NVIDIA RTX 4090", "gpu:4090"}},
      {"2 RTX 4090", {"2x RTX_4090", "RTX 4090 x 2", "4090x2"}},
      {"8 RTX 4090", {"8x4090"}},
      {"1 RTX 5080", {"NVIDIA GeForce RTX 5080"}},
      {"1 RTX 5090", {"NVIDIA GeForce RTX 5090"}},
      {"1 MI300X", {"AMD Instinct MI300X OAM"}},
      {"8 MI300X", {"MI300X:8", "MI300X x8"}},
      {"8 H100, 4 A100 40GB", {"8xH100-SXM,4xA100-SXM"}},
      {"1 H100 PCIe, 2 A100 40GB", {"H100 PCIe+2xA100"}},
      {"1 H200, 2 L4", {"H200 HBM3e+2xL4"}}};
  for (const auto& [meaning, texts] : spellings) {
    for (const char* text : texts) EXPECT_EQ(Reading(text), meaning) << text;
  }
  for (const ListedCard& card : CardTable()) EXPECT_EQ(KindOf(card.kind.name), card.kind);
}

TEST(Claim, CanDescribeItsCards) {
  EXPECT_EQ(Reading("2x(1300TOPS,80GB,2500GB/s)"), "2 (1300TOPS,80GB,2500GB/s)");
  EXPECT_EQ(Reading("(2.5 TB/s, 1.3 POPS, 80000 MB) x 2"), "2 (1300TOPS,80GB,2500GB/s)");
  EXPECT_EQ(Reading("2x(1300TOPS), H100"), "2 (1300TOPS), 1 H100");
  const CardKind kind = KindOf("(1300TOPS,1GiB,2500GB/s)");
  EXPECT_EQ(kind.tops, (Marks{1300, 1300}));
  EXPECT_EQ(kind.memory_bytes, 1 << 30);
  EXPECT_EQ(kind.bandwidth, (Marks{2500e9, 2500e9}));
  EXPECT_EQ(ParseClaim("", "2x(1300TOPS)+100TOPS")->tops, 2700);
}

TEST(Claim, IsRefusedWithItsCauseUnlessEveryWordIsUnderstood) {
  const std::map<std::string, std::vector<const char*>> causes = {
      {"is not understood",
       {"NVIDIA H100L-2-24C", "H1000", "RTX 4090 D", "A800_PCIE", "NVIDIA H800", "NVIDIA-GB10",
        "Tesla V100-SXM2-32GB", "nvidia-h100-mega-80gb", "1H100.80S.30V", "H100 4U"}},
      {"a part of a card", {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "NVIDIA-A100-SXM4-80GB-SHARED"}},
      {"how many cards", {"HGX H100"}},
      {"not the size of one such card",
       {"A100 10GB", "gpu-h100x8-640gb", "2x RTX 4090 48GB", "H100 SXM 94GB", "RTX 3080 12GB"}},
      {"no card that we know",
       {"AMD H100", "H100 A100", "H100 SXM PCIe", "L4 SXM", "NVIDIA", "8x"}},
      {"RTX PRO 6000 Max-Q or RTX PRO 6000 Workstation", {"RTX PRO 6000"}},
      {"twice", {"H100 H100"}},
      {"two counts", {"2x2xH100", "8xH100:8"}},
      {"two sizes", {"A100 40GB 80GB"}},
      {"not a whole number", {"0xH100", "0.5xH200", "1.5x(10TOPS)", "1000xH100+1000xL4"}},
      {"minus sign", {"-1xH100"}},
      {"8x for a count", {"8 H100", "H100-8"}},
      {"is empty", {"", "H100+"}},
      {"did you mean 1400TOPS?", {"1400"}},
      {"did you mean RTX 4090?", {"RTX 4009"}},
      {"did you mean 1TOPS?", {"1,400TOPS"}},
      {"a rate is a number",
       {"0TOPS", "1400TFLOPS", "nanTOPS", "infTOPS", "H100 1400TOPS", "(1400TOPS"}},
      {"at most a billion", {"1e30TOPS"}},
      {"both a size and a bandwidth", {"(1TOPS,80GB)", "(1TOPS,1GB/s)", "(80GB,1GB/s)"}},
      {"second of its kind", {"(1TOPS,2TOPS)"}},
      {"not a figure", {"(1TOPS,80,1GB/s)"}},
      {"from 1MB to 10TB", {"(1TOPS,1e9GB,1GB/s)"}}};
  for (const auto& [cause, texts] : causes) {
    for (const char* text : texts) {
      EXPECT_THAT(ParseClaim("--claim", text), Fails(absl::StatusCode::kInvalidArgument,
                                                     absl::StrFormat("--claim is \"%s\"", text)));
      EXPECT_THAT(Reading(text), HasSubstr(cause));
    }
  }
}

TEST(Claim, ACardThatWeHaveNotMeasuredHasTwoMarks) {
  EXPECT_FALSE(ParseClaim("", "8xH100+100TOPS+(5TOPS)")->estimated);
  EXPECT_TRUE(ParseClaim("", "A100+8xH100")->estimated);
  EXPECT_EQ(KindOf("A100 80GB").tops, (Marks{370, 220}));
  EXPECT_EQ(KindOf("A100 80GB").bandwidth, (Marks{1520e9, 1010e9}));
  EXPECT_EQ(KindOf("L4").tops, (Marks{100, 80}));
  EXPECT_EQ(KindOf("H20").bandwidth, Marks());
  EXPECT_EQ(KindOf("RTX 3080").memory_bytes, 0);
  for (const ListedCard& card : CardTable()) {
    // No card is called slow at a rate that passed under the first table.
    const std::optional<Claim> first = ReadFirstClaim(card.kind.name);
    if (!first) continue;
    EXPECT_LE(card.kind.tops.slow, first->tops) << card.kind.name;
    EXPECT_GE(card.kind.tops.pass, first->tops) << card.kind.name;
  }
}

TEST(Claim, IsListedWithALineForEachKindOfCard) {
  const CardList list = ListCards(*ParseClaim("", "H100-SXM:8+2xH20+5TOPS"), kAnyWidth);
  ASSERT_EQ(list.lines.size(), 3);
  EXPECT_THAT(list.lines[0].ToString(), HasSubstr(R"({"card":"H100","tops":1330.0,)"));
  EXPECT_THAT(list.lines[0].ToString(), HasSubstr(R"("count":8})"));
  EXPECT_THAT(list.text, ::testing::ContainsRegex("2 x H20 +100 to 150 +102.6 +not judged"));
  EXPECT_THAT(list.text, ::testing::ContainsRegex("a total rate, on any cards +5 "));
}

// Signed records hold their claims to these two tables. If this test fails, do not renew a digest:
// keep the table as it was, and give the changed one a new version.
TEST(Claim, ReleasedTablesNeverChange) {
  std::string table;
  for (const auto& [kind, needed_words, optional_words] : CardTable()) {
    absl::StrAppendFormat(&table, "%s|%s|%s|%a %a %d %a %a %d|%s|%s\n", kind.name, needed_words,
                          optional_words, kind.tops.pass, kind.tops.slow,
                          MemoryBar(kind.memory_bytes), kind.bandwidth.pass, kind.bandwidth.slow,
                          kind.estimated, kind.engines, kind.kernels);
  }
  EXPECT_EQ(kCardTable, 2);
  EXPECT_EQ(Hex(Sha256(table)), "801e62db365186d96174658bee7242dabdcca21896b1e5e838491b057112198f");

  const std::pair<const char*, double> first_claims[] = {
      {"8xH100", 10640},    {"0.5xH200", 665},   {"GH200", 1060},   {"H100 NVL", 890},
      {"H200 NVL", 890},    {"H100 PCIe", 810},  {"B200", 1610},    {"A100 10GB", 220},
      {"A100 PCIe", 220},   {"A40", 100},        {"A30", 110},      {"A10", 80},
      {"L40S", 260},        {"L40", 120},        {"L4", 80},        {"RTX 6000 Ada", 260},
      {"RTX A6000", 110},   {"RTX 5090", 300},   {"RTX 4090", 230}, {"RTX 3090", 100},
      {"H100-SXM:8", 1330}, {"2x700TOPS", 1400}, {"H100:8", 0},     {"(1TOPS)", 0}};
  for (const auto& [text, tops] : first_claims) {
    EXPECT_EQ(ReadFirstClaim(text).value_or(Claim()).tops, tops) << text;
  }
}

}  // namespace
}  // namespace spherepow::testing
