#include "common/engine/gpu/hopper/heuristics.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "common/engine/gpu/hopper/table.h"

namespace spherepow::gpu::hopper {
namespace {

double Ratio(double a, double b) { return std::max(a / b, b / a); }

}  // namespace

Plan ChoosePlan(const Sizes& sizes) {
  const auto* const row = std::ranges::min_element(kTable, {}, [&](const TableRow& candidate) {
    return Ratio(candidate.dim, sizes.dim) * Ratio(candidate.hidden, sizes.hidden);
  });
  Plan plan{.steps = {}, .rows_per_multiprocessor = row->rows_per_multiprocessor};
  for (int kind = 0; kind < kProductKinds; ++kind) {
    plan.steps[kind] = {TableKernels()[row - kTable.data()][kind], row->choices[kind].band};
  }
  return plan;
}

bool HidesStaging(const Product& product, const Staging& staging) {
  // The spare warps copy a byte in about the time that the tensor cores take for this many terms.
  constexpr int64_t kTermsPerByte = 2500;
  int64_t bytes = 0;
  for (int j = 0; j < staging.count; ++j) {
    bytes += int64_t{staging.jobs[j].rows} * staging.jobs[j].width;
  }
  return int64_t{product.rows} * product.columns * product.depth >= kTermsPerByte * bytes;
}

std::string DescribeConfig(const TileConfig& config) {
  return absl::StrFormat("%dx%d, %d+%d stages, %s, cluster %dx%d", config.group_rows,
                         config.tile_columns, config.stages, config.row_slots,
                         config.schedule == Schedule::kInTurns ? "in turns" : "together",
                         config.cluster_down, config.cluster_across);
}

}  // namespace spherepow::gpu::hopper
