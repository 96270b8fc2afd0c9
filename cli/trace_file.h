// Trace files (docs/engines.md). A file has one line of JSON for its heading, one for each stage,
// and one for the distance.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "common/engine/trace.h"
#include "common/files/json_writer.h"
#include "common/protocol/round.h"

namespace spherepow::cli {

// A stage's values are the numbers that the stage computes. A trace can keep the values of all its
// stages if together they take at most this many bytes. A larger trace keeps only a digest of each
// stage's values. At the preset `mainnet`, the values take half of this limit.
inline constexpr int64_t kMaxTraceValueBytes = 2'500'000'000;

// A TraceSubject says what was traced.
struct TraceSubject {
  Round round;
  int64_t nonce = 0;
  bool unit_gains = false;
};

JsonObject HeadingToJson(const TraceSubject& subject, const EngineInfo& engine);
JsonObject StageToJson(const StageRecord& record);  // The stage's values are left out.
JsonObject DistanceToJson(double distance);

// WriteTraceFile writes the trace, including any values that `trace` holds.
absl::Status WriteTraceFile(const std::string& path, const TraceSubject& subject,
                            const EngineInfo& engine, const Trace& trace);

// ReadTraceFile reads a trace file. The file must hold a complete trace of `subject`. If it does
// not, the result is InvalidArgument, which names the line or the field at fault.
absl::StatusOr<Trace> ReadTraceFile(const std::string& path, const TraceSubject& subject);

}  // namespace spherepow::cli
