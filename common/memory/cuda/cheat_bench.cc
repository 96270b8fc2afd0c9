// cheat_bench measures how fast a prover walks when its GPU lacks a part of the data set. It tries
// the cheats of docs/memory.md on cuda:0, and prints each one's share of the honest rate, in
// finished walks a second. It fails if a cheat's digests are wrong, or if a cheat reaches half the
// honest rate with 10% of the data missing. It needs 17 GB on the GPU, and 8 GB on the host.
#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "common/backend/cuda/gpus.h"
#include "common/backend/cuda/runtime.h"
#include "common/memory/cpu/cpu_walker.h"
#include "common/memory/cuda/cheat_kernel.h"
#include "common/memory/plan.h"

namespace spherepow::memory {
namespace {

// The data set is far larger than the caches, and small enough for the host to pin what is missing.
constexpr uint32_t kItems = 1 << 23;
constexpr int kMissingPercents[] = {2, 5, 10, 44};
constexpr Key kDataKey = {{1}};
constexpr Key kWalkKey = {{2}};

// At 2 GHz a trial takes 10 ms, and the run whose rate is printed takes 200 ms.
constexpr int64_t kTrialCycles = 20'000'000;
constexpr int64_t kFinalCycles = 400'000'000;

// A link is void unless the card finishes about this share of its nonces (memory §7).
constexpr double kLeastFinished = 2.0 / 3;

uint32_t FirstMissing(int percent) { return kItems - uint64_t{kItems} * percent / 100; }

struct Tactic {
  int first_served_step = 0;  // See Cheat.
  int remade_percent = 0;     // The share of the missing items that is made again, not fetched.
  bool staged = false;        // See Cheat.
};

// Whether a tactic finishes enough of its walks for a chain's links to count.
bool FitsAChain(int missing_percent, int first_served_step) {
  return std::pow(1 - missing_percent / 100.0, first_served_step) >= kLeastFinished;
}

// The GPU, with a data set from which more and more is taken away.
class CheatingGpu {
 public:
  CheatingGpu(gpu::DeviceFacts gpu, gpu::Stream stream)
      : gpu_(std::move(gpu)),
        stream_(std::move(stream)),
        arena_(stream_.get()),
        tally_(arena_.Take<CheatTally>(1)),
        on_gpu_(arena_.Take<GpuItem>(kItems)) {}

  // Prepare makes the whole data set, copies to the host what will be missing, and measures the
  // rates of making, copying and honest walking.
  absl::Status Prepare() {
    SP_RETURN_IF_ERROR(arena_.status());
    SP_ASSIGN_OR_RETURN(remade_rate_, Rate(kItems, [&] {
                          return LaunchFill(kDataKey, 0, kItems, on_gpu_, stream_.get());
                        }));
    const int64_t copied = kItems - first_on_host_;
    const int64_t bytes = copied * kItemBytes;
    void* pinned = nullptr;
    SP_CUDA(cudaHostAlloc(&pinned, bytes, cudaHostAllocMapped));
    on_host_.reset(static_cast<GpuItem*>(pinned));
    GpuItem* const tail = on_gpu_ + first_on_host_;
    SP_CUDA(cudaMemcpy(pinned, tail, bytes, cudaMemcpyDeviceToHost));
    SP_ASSIGN_OR_RETURN(fetched_rate_, Rate(copied, [&] {
                          return cudaMemcpyAsync(tail, pinned, bytes, cudaMemcpyHostToDevice,
                                                 stream_.get());
                        }));
    // The last turn counts. In the first second the card's clock is still settling.
    for (int turn = 0; turn < 4; ++turn) {
      SP_ASSIGN_OR_RETURN(honest_rate_, Rate(kMostNonces, [&] {
                            return LaunchWalks(on_gpu_, kItems, kWalkKey, kMostNonces, 0,
                                               &tally_->examples, stream_.get());
                          }));
    }
    absl::PrintF("%s: walks read %.0f GB/s, PCIe copies %.1f GB/s, and making gives %.1f GB/s\n",
                 gpu_.name, honest_rate_ * kWalkBytes / 1e9, fetched_rate_ * kItemBytes / 1e9,
                 remade_rate_ * kItemBytes / 1e9);
    return absl::OkStatus();
  }

  // Erase wipes the missing items from the GPU, so that a cheat that read one would be found out.
  absl::Status Erase(int missing_percent) {
    first_missing_ = FirstMissing(missing_percent);
    SP_CUDA(cudaMemsetAsync(on_gpu_ + first_missing_, 0, (kItems - first_missing_) * kItemBytes,
                            stream_.get()));
    return absl::OkStatus();
  }

  // Run returns the tactic's share of the honest rate.
  absl::StatusOr<double> Run(const Tactic& tactic, int64_t cycles) {
    const uint32_t remade = uint64_t{kItems - first_missing_} * tactic.remade_percent / 100;
    const Cheat cheat = {.data_key = kDataKey,
                         .items = kItems,
                         .first_missing = first_missing_,
                         .first_remade = kItems - remade,
                         .first_served_step = tactic.first_served_step,
                         .staged = tactic.staged,
                         .on_gpu = on_gpu_,
                         .on_host = on_host_.get() + (first_missing_ - first_on_host_)};
    SP_CUDA(cudaMemsetAsync(tally_, 0, sizeof *tally_, stream_.get()));
    SP_ASSIGN_OR_RETURN(const double runs_a_second, Rate(1, [&] {
                          return LaunchCheat(cheat, kWalkKey, gpu_.multiprocessors, cycles, tally_,
                                             stream_.get());
                        }));
    SP_ASSIGN_OR_RETURN(const auto tally, gpu::Download(tally_, 1, stream_.get()));
    last_ = tally.front();
    return static_cast<double>(last_.finished) * runs_a_second / honest_rate_;
  }

  // The share of its walks that the last run finished.
  double finished_share() const {
    return static_cast<double>(last_.finished) / static_cast<double>(last_.started);
  }

  // CheckDigests repeats some finished walks of the last run on the CPU, as a checker would.
  absl::Status CheckDigests() const {
    const std::span examples(last_.examples.places, std::min(last_.examples.count, 32U));
    for (const auto& [nonce, digest] : examples) {
      if (digest != WalkWithoutDataSet(*UsablePaths().front(), kDataKey, kItems, kWalkKey, nonce)) {
        return absl::DataLossError(absl::StrFormat("the walk of nonce %d is wrong", nonce));
      }
    }
    return absl::OkStatus();
  }

  // Ceiling calculates the share of a cheat with perfect code. That cheat reads, fetches and makes
  // items all at once, each at its full rate, and by sorting gets every first read for nothing.
  double Ceiling(int missing_percent, int first_served_step) const {
    const double held = 1 - missing_percent / 100.0;
    double alive = 1;  // The share of the walks that have not been abandoned.
    double reads = 0;
    double served = 0;
    for (int step = 0; step < kSteps; ++step) {
      const bool serves = step >= first_served_step;
      if (step > 0) reads += alive * held;
      if (step > 0 && serves) served += alive * (1 - held);
      if (!serves) alive *= held;
    }
    const double seconds =
        std::max(reads / (honest_rate_ * kSteps), served / (fetched_rate_ + remade_rate_));
    return alive / seconds / honest_rate_;
  }

 private:
  // Rate returns `count` divided by the seconds that the launched work takes.
  template <typename Launch>
  absl::StatusOr<double> Rate(int64_t count, const Launch& launch) {
    SP_ASSIGN_OR_RETURN(const double seconds, gpu::TimeOnDevice(stream_.get(), [&] {
                          return gpu::CudaStatus(launch(), "the timed work");
                        }));
    return static_cast<double>(count) / seconds;
  }

  const gpu::DeviceFacts gpu_;
  const gpu::Stream stream_;
  gpu::Arena arena_;
  CheatTally* const tally_;
  GpuItem* const on_gpu_;
  const uint32_t first_on_host_ = FirstMissing(std::ranges::max(kMissingPercents));
  gpu::Owned<GpuItem*, cudaFreeHost> on_host_;
  uint32_t first_missing_ = kItems;
  double honest_rate_ = 0;   // Walks a second.
  double fetched_rate_ = 0;  // Items a second, in one large copy.
  double remade_rate_ = 0;   // Items a second, on a GPU that does nothing else.
  CheatTally last_ = {};
};

// Report runs a tactic at length, checks its digests, prints its line and returns its share.
absl::StatusOr<double> Report(CheatingGpu& gpu, const char* name, const Tactic& tactic) {
  SP_ASSIGN_OR_RETURN(const double share, gpu.Run(tactic, kFinalCycles));
  SP_RETURN_IF_ERROR(gpu.CheckDigests());
  absl::PrintF("  %-18s %.3f  (serves from step %2d, remakes %3d%%, finishes %5.1f%%%s)\n", name,
               share, tactic.first_served_step, tactic.remade_percent, 100 * gpu.finished_share(),
               tactic.staged ? ", staged" : "");
  return share;
}

struct Trial {
  Tactic tactic;
  double share;
};

// TryMixtures gives each mixture a short run, unless its ceiling is under an earlier one's share.
// Work that is done does not count, so only the step needs to decide whether a walk is abandoned.
absl::StatusOr<std::vector<Trial>> TryMixtures(CheatingGpu& gpu, int missing_percent) {
  std::vector<Trial> trials;
  double best = 0;
  for (int step = 0; step < kSteps; step += step < 8 ? 1 : 2) {
    if (gpu.Ceiling(missing_percent, step) < best) continue;
    for (const int remade_percent : {0, 15, 20, 25, 30, 35}) {
      for (const bool staged : {false, true}) {
        const Tactic tactic = {step, remade_percent, staged};
        SP_ASSIGN_OR_RETURN(const double share, gpu.Run(tactic, kTrialCycles));
        trials.push_back({tactic, share});
        best = std::max(best, share);
      }
    }
  }
  return trials;
}

// ReportBest reports the best mixture that serves missing items from `last_step` on, or earlier.
// Short runs are noisy, so the best few of them are run again at length.
absl::StatusOr<double> ReportBest(CheatingGpu& gpu, const char* name, std::vector<Trial> trials,
                                  int missing_percent, int last_step) {
  std::erase_if(trials,
                [&](const Trial& trial) { return trial.tactic.first_served_step > last_step; });
  std::ranges::sort(trials, std::greater(), &Trial::share);
  trials.resize(3);
  for (Trial& trial : trials) {
    SP_ASSIGN_OR_RETURN(trial.share, gpu.Run(trial.tactic, kFinalCycles));
  }
  SP_ASSIGN_OR_RETURN(const double share,
                      Report(gpu, name, std::ranges::max(trials, {}, &Trial::share).tactic));
  double ceiling = 0;
  for (int step = 0; step <= last_step; ++step) {
    ceiling = std::max(ceiling, gpu.Ceiling(missing_percent, step));
  }
  absl::PrintF("  %-18s %.3f\n", "  its ceiling", ceiling);
  return share;
}

absl::Status RunCheats() {
  SP_ASSIGN_OR_RETURN(gpu::DeviceFacts facts, gpu::FindDevice(0));
  SP_ASSIGN_OR_RETURN(gpu::Stream stream, gpu::MakeStream());
  CheatingGpu gpu(std::move(facts), std::move(stream));
  SP_RETURN_IF_ERROR(gpu.Prepare());
  SP_RETURN_IF_ERROR(Report(gpu, "nothing missing", {}).status());
  absl::Status verdict;
  for (const int percent : kMissingPercents) {
    absl::PrintF("%d%% missing\n", percent);
    SP_RETURN_IF_ERROR(gpu.Erase(percent));
    SP_RETURN_IF_ERROR(Report(gpu, "remaking", {0, 100}).status());
    SP_RETURN_IF_ERROR(Report(gpu, "fetching", {0, 0}).status());
    SP_RETURN_IF_ERROR(Report(gpu, "fetching", {0, 0, true}).status());
    SP_RETURN_IF_ERROR(Report(gpu, "abandoning", {kSteps, 0}).status());
    int last_step = 0;
    while (FitsAChain(percent, last_step + 1)) ++last_step;
    SP_ASSIGN_OR_RETURN(const std::vector<Trial> trials, TryMixtures(gpu, percent));
    SP_RETURN_IF_ERROR(ReportBest(gpu, "best in a chain", trials, percent, last_step).status());
    SP_ASSIGN_OR_RETURN(const double best, ReportBest(gpu, "best of all", trials, percent, kSteps));
    if (percent == 10 && best >= 0.5) {
      verdict = absl::InternalError("with 10% missing, a cheat keeps half the honest rate");
    }
  }
  return verdict;
}

}  // namespace
}  // namespace spherepow::memory

int main() {
  const absl::Status status = spherepow::memory::RunCheats();
  if (!status.ok()) absl::FPrintF(stderr, "cheat_bench: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
