// Prover is the core of the prover service, without gRPC. It runs one round (a search for proofs)
// at a time on its devices, and saves the results in a file called the journal.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/prover_api.h"
#include "common/device/hardware_reader.h"
#include "prover/coordinator.h"
#include "prover/memory_desk.h"

namespace spherepow {

// A Prover validates each request, passes starts and stops to its Coordinator, and reads the
// results from the journal. A process may have any number of provers, and those provers may share
// engines.
class Prover final : public ProverApi {
 public:
  // Open opens the journal, and resumes the round that was running when the journal was closed.
  // `engines` has one compute engine for each device. The devices run their self-tests in the
  // background.
  static absl::StatusOr<std::unique_ptr<Prover>> Open(
      const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options);

  // Start and GetStatus never wait for a device, so BeginStart and BeginGetStatus return calls that
  // are already answered.
  absl::StatusOr<RoundStatus> Start(const StartRequest& request);
  absl::StatusOr<ProverStatus> GetStatus(const std::string& round_id);
  Call<RoundStatus> BeginStart(const StartRequest& request) override {
    return Answered(Start(request));
  }
  Call<ProverStatus> BeginGetStatus(const std::string& round_id) override {
    return Answered(GetStatus(round_id));
  }
  Call<std::optional<RoundStatus>> BeginStop(const std::string& round_id) override;
  Call<StreamReply> BeginStream(const StreamRequest& request) override;
  Call<HoldReply> BeginHoldMemory(const HoldRequest& request) override;
  Call<WalkReply> BeginWalkMemory(const WalkRequest& request) override {
    return memory_.BeginWalk(request);
  }

  // Readiness returns OK once all self-tests have ended and at least one device can work.
  absl::Status Readiness() const { return coordinator_.Readiness(); }
  absl::Status NeedsRestart() const { return coordinator_.supervisor().NeedsRestart(); }
  std::vector<WorkerReport> workers() const { return coordinator_.reports(); }
  // `journal_errors` returns how many times the prover has failed to save results in the journal.
  int64_t journal_errors() const { return coordinator_.journal_errors(); }

  // Drain finishes the current batches and saves their results, as the destructor does. Any streams
  // that are still open then end with Unavailable. The next prover that opens the same journal
  // resumes the round.
  void Drain();

 private:
  Prover(const std::vector<std::shared_ptr<Engine>>& engines, const ProverOptions& options,
         std::string id, std::string arithmetic, std::unique_ptr<Journal> journal);

  absl::Status CheckId(const std::string& wanted_id) const;
  absl::Status CheckHold(const HoldRequest& request) const;
  absl::Status CheckStart(const StartRequest& request) const;
  absl::StatusOr<RoundStatus> Describe(const std::string& round_id) const;

  const ProverOptions options_;
  const std::string id_;
  const std::string arithmetic_;
  const std::unique_ptr<Journal> journal_;
  std::deque<HardwareReader> hardware_;  // There is one reader for each device.
  Coordinator coordinator_;
  MemoryDesk memory_;
};

}  // namespace spherepow
