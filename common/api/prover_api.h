// ProverApi is the interface to a prover, which may be in this process or behind gRPC. A prover
// tries numbered inputs (nonces) on a model, and reports the few that pass (proofs). One such
// search is a round. prover.proto gives the meaning of each call, field and error.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/api/memory_api.h"
#include "common/base/cancellation.h"
#include "common/base/hardware_report.h"
#include "common/protocol/nonce_split.h"
#include "common/protocol/round.h"
#include "common/rpc/call.h"

namespace spherepow {

// Both enums are numbered as in prover.proto.
enum class Phase {
  kLoading = 1,
  kLoaded,
  kSearching,
  kPaused,
  kStopping,
  kStopped,
  kFinished,
  kFailed
};
enum class DeviceState { kIdle = 1, kLoading, kLoaded, kSearching, kOutOfService };

// These functions return a value's name in lower case, such as "out_of_service". They return
// "unknown" for any other value, which a newer server may send.
std::string PhaseName(Phase phase);
std::string DeviceStateName(DeviceState state);

// HasEnded is true for the phases that end a stream of proofs.
inline bool HasEnded(Phase phase) {
  return phase == Phase::kStopped || phase == Phase::kFinished || phase == Phase::kFailed;
}

struct NonceRange {
  int64_t first = 0;
  int64_t stride = 1;
  int64_t count = 0;

  friend bool operator==(const NonceRange&, const NonceRange&) = default;
};

struct RoundStatus {
  std::string id;
  Round round;
  std::string arithmetic;
  NonceSplit split;
  Phase phase = Phase::kStopped;
  std::string problem;
  int64_t nonces_checked = 0;
  int64_t split_nonces_checked = 0;
  int64_t proofs = 0;
  double nonces_per_second = 0;
  std::vector<NonceRange> finished_ranges;
  std::optional<absl::Time> start_time;
  std::optional<absl::Time> first_batch_time;
  std::string prover_id = {};
  std::optional<absl::Time> end_time = {};
  // `faults` has an entry for each device that has failed in this round. The key is the device's
  // number, and the value describes the device's first failure.
  std::map<uint32_t, std::string> faults = {};

  friend bool operator==(const RoundStatus&, const RoundStatus&) = default;
};

struct DeviceStatus {
  std::string device;
  std::string engine;
  std::string hardware;
  DeviceState state = DeviceState::kIdle;
  std::string problem;
  int64_t nonces_checked = 0;
  int64_t proofs = 0;
  double nonces_per_second = 0;
  int64_t batch_size = 0;
  int64_t memory_bytes = 0;
  double load_seconds = 0;
  std::optional<HardwareReport> reported = {};
};

struct ProverStatus {
  std::optional<RoundStatus> round;
  std::vector<DeviceStatus> devices;
  std::string prover_id = {};
  std::string address = {};  // The address that the client reached, as gRPC writes it.
  // The machine's GPUs that the prover cannot use. Each entry names one GPU and the cause.
  std::vector<std::string> unusable_gpus = {};
  std::string hostname = {};  // The name that the prover's machine gives itself.
  std::string version = {};   // The prover's version, such as "0.2.0".
};

struct StartRequest {
  Round round;
  std::string arithmetic = {};  // If empty, the prover uses its own arithmetic.
  NonceSplit split = {};
  bool load_only = false;
  // If `own_node` is true, the prover ignores split.node and uses its --node-id and --node-count.
  bool own_node = false;
  std::string prover_id = {};  // If set, a prover with any other id refuses the request.
  bool keep_later_round = false;
  // If `duration` is set, the round stops by itself after that time, counted from when the prover
  // accepts the request. Repeating the same request does not change when the round stops. A request
  // with another duration does change it.
  std::optional<absl::Duration> duration = {};
  bool recheck = false;  // If true, each proof is computed twice before it is sent.
};

struct StreamRequest {
  std::string round_id;
  int64_t cursor = 0;
  bool no_wait = false;
};

struct ProofUpdate {
  std::vector<Proof> proofs;
  int64_t next_cursor = 0;
  RoundStatus status;
  // `arrival` is the time at which the update reached this process. The caller may read the update
  // much later. A prover in this process leaves `arrival` empty.
  std::optional<absl::Time> arrival = {};
  // devices[i] is the index of the device that found proofs[i]. An empty list means that device 0
  // found them all.
  std::vector<uint32_t> devices = {};
};

// A StreamReply usually holds an update. An empty StreamReply means that the stream has ended
// without an error.
using StreamReply = std::optional<ProofUpdate>;

// A ProofSink receives the updates of a stream. It returns an error if it could not handle an
// update.
using ProofSink = std::function<absl::Status(const ProofUpdate&)>;

// A ProverApi is thread-safe, and must outlive its calls. Each Begin method returns a Call. Pass
// the Call to the function Await to wait for the reply. For BeginStop and BeginGetStatus, an empty
// round id means the current round. For BeginStream, the id must not be empty.
class ProverApi {
 public:
  virtual ~ProverApi() = default;

  virtual Call<RoundStatus> BeginStart(const StartRequest& request) = 0;
  // Once the request has reached the prover, the round is stopped even if the call is then
  // cancelled.
  virtual Call<std::optional<RoundStatus>> BeginStop(const std::string& round_id) = 0;
  virtual Call<StreamReply> BeginStream(const StreamRequest& request) = 0;
  virtual Call<ProverStatus> BeginGetStatus(const std::string& round_id) = 0;

  // These two streams run the proof of memory, which shows how much memory each device has
  // (docs/memory.md). By default they answer Unimplemented.
  virtual Call<HoldReply> BeginHoldMemory(const HoldRequest& request);
  virtual Call<WalkReply> BeginWalkMemory(const WalkRequest& request);

  // Reconnect makes later calls resolve the prover's host name again. Use it when the wrong prover
  // has answered.
  virtual void Reconnect() {}
};

}  // namespace spherepow
