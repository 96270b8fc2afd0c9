// A run of epochs, which drives provers and verifiers as a chain API would (docs/epoch.md).
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "epoch/record.h"
#include "fleet/record_file.h"
#include "fleet/window.h"

namespace spherepow::epoch {

inline constexpr fleet::ListingRules kListingRules = {.own_key = "count"};

// A participant's weight is its number of proofs, which varies by chance. With this many proofs,
// the standard deviation of the weight is 2%.
inline constexpr int64_t kProofsForSteadyWeight = 2500;

constexpr int64_t DefaultWantedProofs(int64_t participants) {
  return std::max<int64_t>(10'000, kProofsForSteadyWeight * participants);
}

struct Plan : fleet::WindowPlan {
  int64_t epochs = 1;
  std::optional<int64_t> wanted_proofs = {};  // By default, DefaultWantedProofs.
  int64_t block_height = 0;                   // The block height of the first epoch.
  double r_target = 0;                        // The threshold of the first epoch.
  // There is one block hash for each epoch. If the list is empty, each epoch draws a fresh hash.
  std::vector<std::string> block_hashes = {};
  // How many nonces each prover checks. If it is not set, provers search for the whole window.
  std::optional<int64_t> count = {};
  // own_counts[i] replaces `count` for participant i. If own_counts[i] is 0, `count` applies.
  std::vector<int64_t> own_counts = {};
};

// A run calls an Observer's functions to report its progress.
struct Observer {
  std::function<void(const Record&)> began = [](const Record&) {};
  std::function<void(fleet::Milestone, const Epoch&)> reached = [](auto, const Epoch&) {};
  // `decided` is called with the record each time that an epoch has been added to it.
  std::function<void(const Record&)> decided = [](const Record&) {};
};

// OwnCounts returns each participant's "count" (a number of nonces) from a fleet file, or 0 where
// the file has none. For a bad count, the error is InvalidArgument and names that count.
absl::StatusOr<std::vector<int64_t>> OwnCounts(const fleet::Listing& listing);

// ExpectedSamples estimates how many proofs will be sampled in the plan's first epoch, summed over
// all participants.
double ExpectedSamples(const Plan& plan, const fleet::Fleet& fleet);

struct Run {
  Record record;
  bool met_mistaken_address = false;  // Whether two listed addresses led to the same prover.
};

// RunEpochs runs the plan's epochs, and signs their record. It keeps `file` up to date, unless
// `file` is null. After an error, the file holds the epochs that were decided. After an
// interruption, the current epoch is decided on the work done so far, and the result is Cancelled.
absl::StatusOr<Run> RunEpochs(const Plan& plan, const fleet::Fleet& fleet,
                              const fleet::SigningKey& key, fleet::RecordFile* file,
                              const Observer& observer = {});

}  // namespace spherepow::epoch
