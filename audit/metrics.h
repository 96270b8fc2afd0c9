// The Prometheus metrics of a series of audits (docs/metrics.md).
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "audit/record.h"
#include "common/base/mutex.h"
#include "common/http/metrics.h"

namespace spherepow::audit {

// AuditMetrics keeps only counts and the latest findings, so its memory use does not grow. The
// class is thread-safe.
class AuditMetrics {
 public:
  AuditMetrics(std::span<const Host> hosts, absl::Duration interval);

  // Add counts an audit that ended at `end`. The audit must have the same hosts as the constructor
  // was given, in the same order.
  void Add(const Audit& audit, absl::Time end);
  void CountError();

  void Write(MetricWriter& writer) const;

 private:
  struct History {
    std::string name;
    double claimed_tops = 0;
    int64_t claimed_cards = 0;
    std::optional<Finding> latest = {};
    std::vector<Card> cards = {};  // The cards of the latest audit.
    bool shares_uuid = false;
    std::array<int64_t, std::size(kResults)> results = {};
    double window_seconds = 0;
    double up_seconds = 0;
  };

  const absl::Duration interval_;
  mutable Mutex mutex_;
  std::vector<History> hosts_ ABSL_GUARDED_BY(mutex_);
  absl::Time last_end_ ABSL_GUARDED_BY(mutex_) = absl::UnixEpoch();
  int64_t errors_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace spherepow::audit
