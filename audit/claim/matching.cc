#include "audit/claim/matching.h"

#include <set>
#include <utility>

namespace spherepow::audit {
namespace {

// Grows a matching by augmenting paths.
class Matcher {
 public:
  Matcher(std::span<const std::vector<int>> costs, std::vector<int64_t> places)
      : costs_(costs), free_places_(std::move(places)), kinds_(costs.size()) {}

  // Places every card that can be placed, using no cost above `limit`.
  void PlaceAll(int limit) {
    for (size_t card = 0; card < kinds_.size(); ++card) {
      std::vector<bool> tried(free_places_.size());
      if (!kinds_[card]) Place(card, limit, tried);
    }
  }

  const std::vector<std::optional<size_t>>& kinds() const { return kinds_; }

 private:
  // A card takes a free place, or else the place of a card that can move to another kind.
  bool Place(size_t card, int limit, std::vector<bool>& tried) {
    for (size_t kind = 0; kind < free_places_.size(); ++kind) {
      if (costs_[card][kind] > limit || free_places_[kind] == 0) continue;
      --free_places_[kind];
      kinds_[card] = kind;
      return true;
    }
    for (size_t kind = 0; kind < free_places_.size(); ++kind) {
      if (costs_[card][kind] > limit || tried[kind]) continue;
      tried[kind] = true;
      for (size_t other = 0; other < kinds_.size(); ++other) {
        if (kinds_[other] != kind || !Place(other, limit, tried)) continue;
        kinds_[card] = kind;
        return true;
      }
    }
    return false;
  }

  std::span<const std::vector<int>> costs_;
  std::vector<int64_t> free_places_;
  std::vector<std::optional<size_t>> kinds_;
};

}  // namespace

std::vector<std::optional<size_t>> Match(std::span<const std::vector<int>> costs,
                                         std::vector<int64_t> places) {
  std::set<int> limits;
  for (const std::vector<int>& of_card : costs) limits.insert(of_card.begin(), of_card.end());
  Matcher matcher(costs, std::move(places));
  for (const int limit : limits) matcher.PlaceAll(limit);
  return matcher.kinds();
}

}  // namespace spherepow::audit
