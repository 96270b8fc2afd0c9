// The one interface to every device's walks: a key and a range of nonces in, proofs out.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/cancellation.h"
#include "common/memory/walk.h"

namespace spherepow::memory {

// A data set in one device's memory. Destroying it gives that memory back. One thread at a time may
// call it, though not always the same one. A fault of the device is Internal.
class DataSet {
 public:
  virtual ~DataSet() = default;

  // Walk returns, by nonce, the walks of the nonces below `nonces` whose digests are below
  // `threshold`. It needs 1 to kMostNonces nonces, and is OutOfRange beyond kMostProofs proofs.
  virtual absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                                      uint64_t threshold) = 0;

  // Repeat returns the digests of the proofs' walks, in the proofs' order. It makes each item again
  // instead of reading it, so bad memory cannot change them. It takes 1 to kMostRepeats proofs.
  virtual absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) = 0;

  // Stream reads the items once in their order, which is the fastest that the device can read, and
  // returns the XOR of all their words.
  virtual absl::StatusOr<uint32_t> Stream() = 0;
};

// A walker makes data sets on one device. They may outlive it. Any thread may call it.
class Walker {
 public:
  virtual ~Walker() = default;

  virtual std::string hardware() const = 0;  // The device's name, for people.
  virtual int64_t memory_bytes() const = 0;  // All the memory that the device has.
  // Whether that is the host's memory, as it is for a CPU and an integrated GPU.
  virtual bool uses_host_memory() const { return false; }

  // The most items that a data set should have just now (memory §5). The error is
  // ResourceExhausted, with the cause, if the device should get no data set.
  virtual absl::StatusOr<int64_t> Room() const = 0;

  // Make needs 1 to kMostItems items. It is ResourceExhausted if the device cannot hold them.
  virtual absl::StatusOr<std::unique_ptr<DataSet>> Make(const Key& data_key, int64_t items,
                                                        const CancelCheck& cancelled) const = 0;
};

// The rest is what the walkers share.

// Walker::Room for a GPU that has so much memory in all, and so much of it free.
absl::StatusOr<int64_t> RoomOnGpu(int64_t total_bytes, int64_t free_bytes);
// Walker::Room for a device that shares so much memory with everything else on the host.
int64_t RoomOnHost(int64_t total_bytes);

absl::StatusOr<std::vector<WalkProof>> SortProofs(const FoundProofs& found);

}  // namespace spherepow::memory
