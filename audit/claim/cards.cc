#include "audit/claim/cards.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"

namespace spherepow::audit {
namespace {

// What a family of cards should reach, as shares of the peak of the units that its engine uses.
struct Family {
  const char* words;  // What any name of the family may hold.
  const char* engines;
  Marks shares;
  const char* kernels = "";
};

// `cuda` reaches 0.448 of an H200's peak, and `hopper` 0.672. These are four fifths of those.
constexpr double kLowShare = 0.358;
constexpr double kLowHopperShare = 0.538;
// A sound card should reach the first share if public int8 kernels reach more than that on it, and
// otherwise the second.
constexpr double kShownShare = 0.6;
constexpr double kUnshownShare = 0.45;

constexpr Marks kShown = {kShownShare, kLowShare};
constexpr Marks kUnshown = {kUnshownShare, kLowShare};
constexpr Marks kBandwidthShares = {0.75, 0.5};

// The GH200 has the H100's chip and more power. The other Hoppers have less power for their peak.
constexpr Family kGraceHopper = {
    "nvidia grace hopper superchip", "hopper", {kShownShare, kLowHopperShare}};
constexpr Family kHopper = {"nvidia hopper", "hopper", {kLowHopperShare, kLowShare}};
constexpr Family kBlackwell = {"nvidia blackwell hbm3e", "cuda", kUnshown};
constexpr Family kShownBlackwell = {kBlackwell.words, kBlackwell.engines, kShown};
constexpr Family kMmaSync = {"nvidia", "ampere or cuda", kUnshown};
constexpr Family kShownMmaSync = {kMmaSync.words, kMmaSync.engines, kShown};

// The B300 has almost no int8, so `half` runs on its float16 units, whose peak is the B200's. Its
// lower mark is under the others', since `half` has run only on Hoppers.
constexpr Family kBlackwellUltra = {"nvidia blackwell ultra hbm3e", "half", {kUnshownShare, 0.3}};
constexpr double kBlackwellFloat16Peak = 2250;

// With an H200's matrix units, `opencl` reaches 0.22 of that card's peak, and the higher mark is
// about four fifths of that. Without matrix units an MI300X cannot exceed an eighth of its peak.
constexpr Family kInstinct = {
    "amd instinct oam", "opencl", {0.17, 0.1}, "mfma matrix instructions"};

// One card as its maker and its driver describe it. A figure that we do not have is 0.
struct Sheet {
  const char* name;
  const char* needed_words;
  const char* optional_words;
  Family family;
  double peak_tops;
  int64_t mebibytes;
  double peak_gigabytes_a_second;
  double engine_peak_tops = peak_tops;  // The peak of the units that its engine uses.
};

// Marks are rounded down to tens, since they are no more exact than that.
Marks SharesOf(double peak, Marks shares, double unit) {
  const auto mark = [&](double share) { return 10 * std::floor(share * peak / 10 + 1e-9) * unit; };
  return {mark(shares.pass), mark(shares.slow)};
}

ListedCard Estimated(const Sheet& sheet) {
  return {{.name = sheet.name,
           .tops = SharesOf(sheet.engine_peak_tops, sheet.family.shares, 1),
           .memory_bytes = sheet.mebibytes << 20,
           .bandwidth = SharesOf(sheet.peak_gigabytes_a_second, kBandwidthShares, 1e9),
           .estimated = true,
           .peak_tops = sheet.peak_tops,
           .peak_bandwidth = sheet.peak_gigabytes_a_second * 1e9,
           .engines = sheet.family.engines,
           .kernels = sheet.family.kernels},
          sheet.needed_words,
          absl::StrCat(sheet.family.words, " ", sheet.optional_words)};
}

// A measured rate is given less 3%, since machines vary. A bandwidth varies little, and is about
// what an audit proves of the card.
ListedCard Measured(const Sheet& sheet, double tops, double gigabytes_a_second) {
  ListedCard card = Estimated(sheet);
  card.kind.tops = {tops, tops};
  card.kind.bandwidth = {gigabytes_a_second * 1e9, gigabytes_a_second * 1e9};
  card.kind.estimated = false;
  return card;
}

std::vector<ListedCard> MakeTable() {
  std::vector<ListedCard> table = {
      Measured({"H100", "h100", "sxm sxm5 nvlink hbm3", kHopper, 1979, 81559, 3350}, 1330, 3090),
      Measured({"H200", "h200", "sxm sxm5 nvlink hbm3e", kHopper, 1979, 143771, 4800}, 1330, 4350)};
  // clang-format off
  const Sheet sheets[] = {
    // Name, needed words, optional words, family, TOPS, MiB, GB/s.
    {"H100 PCIe", "h100", "pcie nvlink hbm2e", kHopper, 1513, 81559, 2000},
    {"H100 NVL", "h100", "nvl pcie hbm3", kHopper, 1671, 95830, 3900},
    {"H200 NVL", "h200", "nvl pcie hbm3e", kHopper, 1671, 143771, 4800},
    {"H20", "h20", "sxm sxm5 hbm3", kHopper, 296, 97871, 0},
    // The 480 GB in a GH200's name are its processor's.
    {"GH200", "gh200", "480gb hbm3", kGraceHopper, 1979, 97871, 4000},
    {"GH200 144GB", "gh200", "hbm3e", kGraceHopper, 1979, 146831, 4800},
    {"B200", "b200", "sxm sxm6 nvlink", kShownBlackwell, 4500, 183359, 8000},
    {"GB200", "gb200", "grace", kBlackwell, 5000, 189471, 8000},
    {"B300", "b300", "sxm sxm6 nvlink ac", kBlackwellUltra, 153.5, 275040, 7700,
     kBlackwellFloat16Peak},
    {"A100 40GB", "a100", "ampere sxm sxm4 nvlink hbm2", kShownMmaSync, 624, 40960, 1555},
    {"A100 80GB", "a100", "ampere sxm sxm4 nvlink hbm2e", kShownMmaSync, 624, 81920, 2039},
    {"A100 PCIe 40GB", "a100", "ampere pcie nvlink hbm2", kMmaSync, 624, 40960, 1555},
    {"A100 PCIe 80GB", "a100", "ampere pcie nvlink hbm2e", kMmaSync, 624, 81920, 1940},
    {"A30", "a30", "ampere pcie hbm2", kMmaSync, 330, 24576, 933},
    {"A40", "a40", "ampere pcie gddr6", kShownMmaSync, 299, 46068, 696},
    {"A10", "a10", "ampere pcie gddr6", kMmaSync, 250, 23028, 600},
    {"A10G", "a10g", "ampere pcie gddr6", kMmaSync, 140, 23028, 600},
    {"L40S", "l40s", "ada pcie gddr6", kMmaSync, 733, 46068, 864},
    {"L40", "l40", "ada pcie gddr6", kMmaSync, 362, 46068, 864},
    {"L4", "l4", "ada pcie gddr6", kMmaSync, 242, 23034, 300},
    {"RTX PRO 6000 Max-Q", "pro 6000 maxq", "rtx blackwell workstation edition pcie gddr7",
     kMmaSync, 878, 97887, 1792},
    {"RTX PRO 6000 Workstation", "pro 6000 workstation", "rtx blackwell edition pcie gddr7",
     kShownMmaSync, 1008, 97887, 1792},
    {"RTX PRO 6000 Server", "pro 6000 server", "rtx blackwell edition pcie gddr7",
     kMmaSync, 0, 97887, 0},
    {"RTX 6000 Ada", "6000 ada", "rtx generation pcie gddr6", kMmaSync, 728, 49140, 960},
    {"RTX 5000 Ada", "5000 ada", "rtx generation pcie gddr6", kMmaSync, 522, 0, 576},
    {"RTX 4000 Ada", "4000 ada", "rtx generation pcie gddr6", kMmaSync, 214, 20475, 360},
    {"RTX A6000", "a6000", "rtx ampere pcie gddr6", kMmaSync, 310, 49140, 768},
    {"RTX A5000", "a5000", "rtx ampere pcie gddr6", kMmaSync, 222, 24564, 768},
    {"RTX A4000", "a4000", "rtx ampere pcie gddr6", kMmaSync, 153, 16376, 448},
    {"RTX 5090", "5090", "geforce rtx pcie gddr7", kShownMmaSync, 838, 32607, 1792},
    {"RTX 5080", "5080", "geforce rtx pcie gddr7", kShownMmaSync, 450, 16303, 960},
    {"RTX 5070 Ti", "5070 ti", "geforce rtx pcie gddr7", kShownMmaSync, 352, 16303, 896},
    {"RTX 4090", "4090", "geforce rtx pcie gddr6x", kShownMmaSync, 661, 24564, 1008},
    {"RTX 4080", "4080", "geforce rtx pcie gddr6x", kMmaSync, 390, 0, 717},
    {"RTX 4080 SUPER", "4080 super", "geforce rtx pcie gddr6x", kShownMmaSync, 418, 16376, 736},
    {"RTX 3090", "3090", "geforce rtx pcie gddr6x", kShownMmaSync, 285, 24576, 936},
    {"RTX 3080", "3080", "geforce rtx pcie gddr6x", kMmaSync, 238, 0, 760},
    {"MI300X", "mi300x", "hbm3", kInstinct, 2615, 192 << 10, 5300},
    {"MI325X", "mi325x", "hbm3e", kInstinct, 2600, 256 << 10, 6000}};
  // clang-format on
  for (const Sheet& sheet : sheets) table.push_back(Estimated(sheet));
  return table;
}

}  // namespace

std::span<const ListedCard> CardTable() {
  static const std::vector<ListedCard> table = MakeTable();
  return table;
}

int64_t MemoryBar(int64_t memory_bytes) {
  // The margin is what a prover leaves free (memory §5). No more than an eighth of a small card is
  // excused.
  const int64_t margin =
      std::min(memory_bytes / 8, std::max<int64_t>(768 << 20, memory_bytes / 64));
  return (memory_bytes - margin) / 20 * 19;
}

}  // namespace spherepow::audit
