#include "audit/claim/card_list.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/columns.h"

namespace spherepow::audit {
namespace {

std::string MarksText(Marks marks, double unit) {
  if (marks.pass == 0) return "not judged";
  if (marks.slow == marks.pass) return absl::StrCat(marks.pass / unit);
  return absl::StrCat(marks.slow / unit, " to ", marks.pass / unit);
}

TableRow CardRow(const CardKind& kind, std::string name) {
  const double gigabytes = std::floor(static_cast<double>(kind.memory_bytes) / 1e6) / 1e3;
  return {
      std::move(name), MarksText(kind.tops, 1),
      gigabytes >= 10 ? absl::StrFormat("%.1f", gigabytes) : MarksText({gigabytes, gigabytes}, 1),
      MarksText(kind.bandwidth, 1e9),
      kind.is_described() ? "claimed"
      : kind.estimated    ? "estimated"
                          : "measured"};
}

JsonObject CardLine(const CardKind& kind) {
  JsonObject json;
  json.Add("card", kind.name)
      .Add("tops", kind.tops.pass)
      .Add("slow_tops", kind.tops.slow)
      .Add("memory_bytes", kind.memory_bytes)
      .Add("bandwidth", kind.bandwidth.pass)
      .Add("slow_bandwidth", kind.bandwidth.slow)
      .Add("measured", !kind.estimated && !kind.is_described())
      .Add("peak_tops", kind.peak_tops)
      .Add("peak_bandwidth", kind.peak_bandwidth);
  return json;
}

}  // namespace

CardList ListCards(const std::optional<Claim>& claim, size_t width) {
  CardList list;
  std::vector<TableRow> rows = {{"card", "TOPS", "GB", "GB/s", "which are"}};
  if (!claim) {
    for (const ListedCard& card : CardTable()) {
      list.lines.push_back(CardLine(card.kind));
      rows.push_back(CardRow(card.kind, card.kind.name));
    }
  } else {
    double bare_rate = claim->tops;
    for (const auto& [kind, count] : claim->cards) {
      list.lines.push_back(CardLine(kind).Add("count", count));
      rows.push_back(CardRow(kind, absl::StrCat(count, " x ", kind.name)));
      bare_rate -= static_cast<double>(count) * kind.tops.pass;
    }
    if (bare_rate > 1e-9 * claim->tops) {
      const CardKind total = {.tops = {bare_rate, bare_rate}};
      list.lines.push_back(CardLine(total).Add("count", 0));
      rows.push_back(CardRow(total, "a total rate, on any cards"));
    }
  }
  list.text = FormatTable(rows, "lrrrl", width);
  if (!claim || claim->estimated) {
    list.text +=
        "\nWe have not run on a card with two marks. It passes at the higher mark, is slow under "
        "the lower, and is inconclusive between them. --tolerance lowers both.\n";
  }
  list.text.pop_back();
  return list;
}

}  // namespace spherepow::audit
