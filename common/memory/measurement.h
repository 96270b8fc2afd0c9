// `spherepow bench --memory` runs and checks a whole proof of memory in one process
// (docs/memory.md). Each device fills its memory with a data set. The devices then do walks, which
// are series of random reads, in a chain of short steps called links.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/backend/device_id.h"
#include "common/memory/checker.h"

namespace spherepow::memory {

// A CPU's data set has this size by default, since a larger one takes minutes to make.
inline constexpr int64_t kDefaultHostBytes = 1 << 30;

struct MeasureOptions {
  double seconds = 10;  // The chain should last about this long.
  // `memory_limit` is the largest size of a data set, in bytes. With 0, a GPU fills its free
  // memory, and a CPU uses kDefaultHostBytes.
  int64_t memory_limit = 0;
  int threads = 0;  // 0 means one thread for each usable core.
  std::function<void(const std::string&)> show_progress = [](const std::string&) {};
};

struct MeasuredCard {
  DeviceId device;
  std::string hardware;
  int64_t total_bytes = 0;  // This is all the memory that the device has.
  double making_seconds = 0;
  // Both bandwidths are in bytes a second. `stream_bandwidth` is for reading the data set in order.
  // `chain_bandwidth` is all the bytes that the walks read, divided by the chain's whole time.
  double stream_bandwidth = 0;
  double chain_bandwidth = 0;
  CardFinding finding = {};
};

struct MeasuredChain {
  std::vector<MeasuredCard> cards;
  int64_t links = 0;
  int64_t counted_links = 0;
  double seconds = 0;
  double check_seconds = 0;  // Checking all the devices' results took this long.
  // `walk_seconds` has the time to check one walk with each CPU instruction set, such as "avx2".
  std::map<std::string, double> walk_seconds = {};
};

// MeasureChain runs the proof on all of `devices` at once, and checks it. The error is DataLoss if
// a device fails its self-test or gives a wrong result.
absl::StatusOr<MeasuredChain> MeasureChain(const std::vector<DeviceId>& devices,
                                           const MeasureOptions& options);

}  // namespace spherepow::memory
