// A service writes its Prometheus metrics with these types. It takes the figures from its own
// counters at each scrape, which is a request for /metrics.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "prometheus/metric_family.h"

namespace spherepow {

class CertificateWatch;

// No label may hold text that a client has sent, since that would allow an unlimited number of
// series. The writer escapes control characters in a label's value, such as a host's name.
using MetricLabels = std::map<std::string, std::string>;

// A MetricWriter gathers the metrics for one scrape. Values may be added in any order, and the
// writer groups those that have the same name.
class MetricWriter {
 public:
  void Counter(const std::string& name, const std::string& help, double value,
               const MetricLabels& labels = {});
  void Gauge(const std::string& name, const std::string& help, double value,
             const MetricLabels& labels = {});
  void Add(const std::vector<prometheus::MetricFamily>& families);

  // ToText returns the scrape, in Prometheus' text format.
  std::string ToText() const;

 private:
  prometheus::ClientMetric& AddSample(const std::string& name, const std::string& help,
                                      prometheus::MetricType type, const MetricLabels& labels);

  std::vector<prometheus::MetricFamily> families_;
};

// A MetricSource is called from several threads at once.
using MetricSource = std::function<void(MetricWriter&)>;

// WriteProcessMetrics writes the version and the arithmetic id, and the process's memory, CPU time
// and start time.
void WriteProcessMetrics(MetricWriter& writer);

void WriteCertificateMetrics(CertificateWatch& certificates, MetricWriter& writer);

}  // namespace spherepow
