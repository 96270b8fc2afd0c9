// The table of cards: what a sound card of each kind must prove (docs/audit.md).
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace spherepow::audit {

// The version of the table and of the grammar of claims, which each record stores. A replay reads a
// record's claims by that record's version. So a change to a figure, or to the meaning of a claim,
// needs a new version, and the old one must stay readable, as version 1 is in first_claims.h.
inline constexpr int64_t kCardTable = 2;

// The two marks for one figure, before the tolerance. A card passes if it reaches `pass`, and is
// slow if it stays under `slow`. They are equal for a figure that we have measured or that a claim
// states, and both are 0 for a figure that is not judged.
struct Marks {
  double pass = 0;
  double slow = 0;

  friend bool operator==(const Marks&, const Marks&) = default;
};

// A kind of card, from the table or as a claim describes it.
struct CardKind {
  std::string name = {};
  Marks tops = {};           // The int8 rate at the preset `audit`.
  int64_t memory_bytes = 0;  // The card's size, or 0 if its memory is not judged.
  Marks bandwidth = {};      // In bytes a second.
  bool estimated = false;    // Whether its marks come from the maker's figures alone.

  // Only a card of the table has the remaining members.
  double peak_tops = 0;       // The maker's figure for dense int8 products, or 0 if unknown.
  double peak_bandwidth = 0;  // The maker's figure, or 0 if unknown.
  std::string engines = {};   // The engines that `tops` assumes, such as "ampere or cuda".
  std::string kernels = {};   // The kernels that it assumes, as a device's name gives them.

  bool is_described() const { return engines.empty(); }
  bool has_memory() const { return memory_bytes > 0 || bandwidth.pass > 0; }

  friend bool operator==(const CardKind&, const CardKind&) = default;
};

// A row of the table. Its words are in lower case, with a space between two.
struct ListedCard {
  CardKind kind;
  std::string needed_words;    // A name for this card has all of these words.
  std::string optional_words;  // It may have these words too, and no others.
};

// Where a name fits several rows, it means the first. So an SXM card stands before its other forms,
// and a small card before a large one.
std::span<const ListedCard> CardTable();

// The size of the smallest data set that shows a card of `memory_bytes`.
int64_t MemoryBar(int64_t memory_bytes);

}  // namespace spherepow::audit
