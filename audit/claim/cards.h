// The table of cards: what a healthy card of each kind must prove (docs/audit.md).
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace spherepow::audit {

// kCardTable is the version of the table and of the grammar of claims. Each record stores this
// version, and a replay uses the stored version to read the record's claims. So any change to a
// figure, or to the meaning of a claim, needs a new version. Old versions must stay readable:
// first_claims.h keeps version 1.
inline constexpr int64_t kCardTable = 2;

// Marks are the two thresholds for one figure of a card, such as its rate. A card passes if its
// figure reaches `pass`, and is slow if the figure is under `slow`. Between the two, the result is
// `inconclusive`. The audit first lowers both thresholds by the tolerance. The two thresholds are
// equal if we have measured that kind of card, or if the claim states the figure. Both are 0 if the
// figure is not judged.
struct Marks {
  double pass = 0;
  double slow = 0;

  friend bool operator==(const Marks&, const Marks&) = default;
};

// A CardKind is a row of the table, or a card that a claim describes by its figures.
struct CardKind {
  std::string name = {};
  Marks tops = {};           // The int8 rate at the preset `audit`.
  int64_t memory_bytes = 0;  // The card's memory size, or 0 if its memory is not judged.
  Marks bandwidth = {};      // The memory bandwidth, in bytes a second.
  bool estimated = false;    // Whether its marks come from the maker's figures alone.

  // The remaining members are set only for a card from the table.
  double peak_tops = 0;       // The maker's figure for dense int8 products, or 0 if unknown.
  double peak_bandwidth = 0;  // The maker's figure, or 0 if unknown.
  std::string engines = {};   // The engines that `tops` assumes, such as "ampere or cuda".
  // An engine may add the kind of kernels that it uses to a device's name, as in "mfma matrix
  // instructions". `kernels` is the kind that `tops` assumes, or is empty if any kind will do.
  std::string kernels = {};

  // is_described is true if a claim gave this card's figures, rather than a name from the table.
  bool is_described() const { return engines.empty(); }
  bool has_memory() const { return memory_bytes > 0 || bandwidth.pass > 0; }

  friend bool operator==(const CardKind&, const CardKind&) = default;
};

// A ListedCard is a row of the table. Each of its two strings is a list of lower-case words,
// separated by spaces.
struct ListedCard {
  CardKind kind;
  std::string needed_words;    // A name for this card has all of these words.
  std::string optional_words;  // The name may have these words too, and no others.
};

// CardTable returns the rows. If a name fits several rows, the first one wins. The order makes
// "H100" mean the SXM card, and "A100" the one with the least memory.
std::span<const ListedCard> CardTable();

// MemoryBar returns how many bytes of data a card must hold to pass as a card of `memory_bytes`.
int64_t MemoryBar(int64_t memory_bytes);

}  // namespace spherepow::audit
