#include "audit/report/history.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "audit/report/page.h"
#include "audit/wording.h"

namespace spherepow::audit {
namespace {

constexpr size_t kMostPoints = 150;
constexpr size_t kColours = 8;
constexpr double kPlotSize = 1000;  // A plot's coordinates run from 0 to this, both ways.

using Reading = std::optional<double>;

// One of the four things that are charted.
struct Quantity {
  const char* title;
  bool proven;  // A proven figure is worst when it is low, and a reading when it is high.
  Reading (*read)(const CardFigures&);
  double (*claimed)(const CardKind&);  // Gives the claimed figure, or 0 if there is no bar.
};

// A window that is undecided may have measured nothing, and 0 is then no reading.
Reading Measured(const CardFigures& figures, double value) {
  return value > 0 || figures.card.finding.result == Result::kSlow ? Reading(value) : std::nullopt;
}

constexpr Quantity kQuantities[] = {
    {"Rate in TOPS", true,
     [](const CardFigures& figures) { return Measured(figures, figures.card.finding.tops); },
     [](const CardKind& kind) { return kind.tops.pass; }},
    {"Bandwidth in GB/s", true,
     [](const CardFigures& figures) {
       const double bandwidth = figures.card.finding.bandwidth;
       return bandwidth > 0 ? Reading(bandwidth / 1e9) : std::nullopt;
     },
     [](const CardKind& kind) { return kind.bandwidth.pass / 1e9; }},
    {"Temperature in °C", false,
     [](const CardFigures& figures) { return figures.temperature_celsius; },
     [](const CardKind&) { return 0.0; }},
    {"Power in W", false, [](const CardFigures& figures) { return figures.power_watts; },
     [](const CardKind&) { return 0.0; }}};

// A run of neighbouring windows, which is drawn as one point. It has several windows only in a long
// history, and then shows the worst of them, so that no dip is lost.
struct Slice {
  std::span<const WindowFigures> windows;
  double x = 0;
};

double SecondsOf(const WindowFigures& window) {
  absl::Time time;
  absl::ParseTime(fleet::kTimeFormat, window.time, &time, nullptr);
  return absl::ToDoubleSeconds(time - absl::UnixEpoch());
}

std::vector<Slice> SlicesOf(std::span<const WindowFigures> windows) {
  const double first = SecondsOf(windows.front());
  const double length = SecondsOf(windows.back()) - first;
  const size_t count = std::min(windows.size(), kMostPoints);
  std::vector<Slice> slices;
  for (size_t s = 0; s < count; ++s) {
    const size_t begin = s * windows.size() / count;
    const double share = length > 0 ? (SecondsOf(windows[begin]) - first) / length : 0;
    slices.push_back({windows.subspan(begin, (s + 1) * windows.size() / count - begin),
                      kPlotSize * std::clamp(share, 0.0, 1.0)});
  }
  return slices;
}

Reading WorstIn(const Slice& slice, size_t device, const Quantity& quantity) {
  Reading worst;
  for (const WindowFigures& window : slice.windows) {
    const CardFigures* figures = FiguresOf(window, device);
    const Reading value = figures != nullptr ? quantity.read(*figures) : std::nullopt;
    if (value && (!worst || (*value < *worst) == quantity.proven)) worst = value;
  }
  return worst;
}

// Shades the times at which the host did not pass.
std::string Shades(std::span<const Slice> slices) {
  const double width = kPlotSize / static_cast<double>(slices.size());
  std::string svg;
  for (const Slice& slice : slices) {
    Result worst = Result::kPass;
    for (const WindowFigures& window : slice.windows)
      worst = std::min(worst, window.finding.result);
    if (worst == Result::kPass) continue;
    absl::StrAppendFormat(&svg, R"(<rect class="%s" x="%.0f" width="%.0f" height="100%%"/>)",
                          ResultName(worst),
                          std::clamp(slice.x - width / 2, 0.0, kPlotSize - width), width);
  }
  return svg;
}

std::string Plot(const HostSummary& shown, std::span<const Slice> slices, const Quantity& quantity,
                 double tolerance) {
  const History& history = *shown.history;
  std::vector<std::vector<Reading>> lines(history.devices.size());
  std::set<double> values;
  for (size_t device = 0; device < lines.size(); ++device) {
    for (const Slice& slice : slices) {
      const Reading value = lines[device].emplace_back(WorstIn(slice, device, quantity));
      if (value) values.insert(*value);
    }
  }
  if (values.empty()) return "";
  std::set<double> bars;
  for (const CountedCards& some : shown.host.claim.cards)
    bars.insert((1 - tolerance) * quantity.claimed(some.kind));
  bars.erase(0);
  values.insert(bars.begin(), bars.end());
  // The axis spans at least a fifth of the highest value, so that noise looks like noise.
  const double margin =
      std::max(0.1 * (*values.rbegin() - *values.begin()),
               (0.2 * *values.rbegin() - (*values.rbegin() - *values.begin())) / 2);
  const double low = std::max(*values.begin() - margin, 0.0);
  const double high = *values.rbegin() + margin;
  const auto y_of = [&](double value) {
    return high > low ? kPlotSize * std::clamp((high - value) / (high - low), 0.0, 1.0) : kPlotSize;
  };

  std::string svg = Shades(slices);
  for (const double bar : bars)
    absl::StrAppendFormat(&svg, R"(<path class="bar" d="M0 %.0fH%.0f"/>)", y_of(bar), kPlotSize);
  for (size_t device = 0; device < lines.size(); ++device) {
    const std::vector<Reading>& line = lines[device];
    std::string path;
    for (size_t s = 0; s < line.size(); ++s) {
      // A line breaks where it has no reading. "h0" draws a dot, so that a lone reading shows.
      const bool begins = s == 0 || !line[s - 1];
      if (line[s]) {
        absl::StrAppendFormat(&path, "%c%.0f %.0f%s", begins ? 'M' : 'L', slices[s].x,
                              y_of(*line[s]), begins ? "h0" : "");
      }
    }
    absl::SubstituteAndAppend(&svg, R"(<path class="c$0" d="$1"><title>$2</title></path>)",
                              device % kColours, path, Escaped(CardLabel(history.devices, device)));
  }
  return absl::Substitute(
      R"(<figure><figcaption>$0 <small>$1</small></figcaption><div class="plot">)"
      R"(<span class="y"><span>$2</span><span>$3</span></span>)"
      R"(<svg viewBox="0 0 $7 $7" preserveAspectRatio="none" role="img" aria-label="$0">$4</svg>)"
      R"(<span class="x"><span>$5</span><span>$6 later</span></span></div></figure>)"
      "\n",
      quantity.title, quantity.proven ? "proven" : "reported, and not proven", FormatTops(high),
      FormatTops(low), svg, Escaped(FormatRecordedTime(history.windows.front().time)),
      FormatSeconds(SecondsOf(history.windows.back()) - SecondsOf(history.windows.front())),
      kPlotSize);
}

std::string Legend(const History& history) {
  std::string html = R"(<p class="legend">)";
  for (size_t device = 0; device < history.devices.size(); ++device) {
    absl::SubstituteAndAppend(&html, R"(<span class="c$0"><bdi>$1</bdi></span>)", device % kColours,
                              Escaped(CardLabel(history.devices, device)));
  }
  return html + "</p>\n";
}

std::string WindowsThatDidNotPass(const History& history) {
  constexpr int64_t kMostListed = 100;
  std::string items;
  int64_t count = 0;
  for (size_t w = 0; w < history.windows.size(); ++w) {
    const WindowFigures& window = history.windows[w];
    if (window.finding.result == Result::kPass || ++count > kMostListed) continue;
    absl::SubstituteAndAppend(&items, "<li value=\"$0\">$1: <strong>$2</strong>. $3</li>\n", w + 1,
                              Escaped(FormatRecordedTime(window.time)),
                              ResultName(window.finding.result),
                              Escaped(window.reason.value_or("")));
  }
  if (count == 0) return "";
  return absl::StrCat(
      R"(<details class="windows"><summary>)", Counted(count, "window"), " did not pass",
      count > kMostListed ? absl::StrCat(", and these are the first ", kMostListed) : "",
      "</summary><ol>\n", items, "</ol></details>\n");
}

}  // namespace

std::string HistoryCharts(const HostSummary& shown, double tolerance) {
  if (shown.history == nullptr || shown.history->windows.size() < 2) return "";
  const History& history = *shown.history;
  const std::vector<Slice> slices = SlicesOf(history.windows);
  std::string plots;
  for (const Quantity& quantity : kQuantities) plots += Plot(shown, slices, quantity, tolerance);
  return absl::StrCat(
      "<h4>Over time, in ", Counted(std::ssize(history.windows), "window"), "</h4>\n",
      Legend(history), R"(<div class="charts">)", plots, "</div>\n",
      "<small>A dashed line is a bar. Shading marks the windows that the host did not "
      "pass.</small>\n",
      WindowsThatDidNotPass(history));
}

}  // namespace spherepow::audit
