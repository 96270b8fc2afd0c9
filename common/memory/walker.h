// Every kind of device runs the proof of memory through these two interfaces (docs/memory.md).
//
// A device fills its memory with a data set of random items. A walk is a series of random reads
// from the data set. A key and a number (the nonce) decide which items are read. The walk's 64-bit
// result is its digest, and a walk with a small digest is a proof.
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

// A DataSet is a data set in one device's memory. Destroying it frees that memory. Any thread may
// call a DataSet's methods, but only one thread at a time. The methods return Internal if the
// device fails.
class DataSet {
 public:
  virtual ~DataSet() = default;

  // Walk does the walks of the nonces 0 to `nonces` − 1. It returns the walks whose digests are
  // below `threshold`, sorted by nonce. `nonces` must be from 1 to kMostNonces. The error is
  // OutOfRange if there are more than kMostProofs proofs.
  virtual absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                                      uint64_t threshold) = 0;

  // Repeat does the walks of `proofs` again, and returns their digests in the same order. It
  // generates each item instead of reading it, so faulty memory cannot change the digests. It takes
  // 1 to kMostRepeats proofs.
  virtual absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) = 0;

  // Stream reads all the items in order, and returns the XOR of all their words. It is used to
  // measure the device's highest bandwidth.
  virtual absl::StatusOr<uint32_t> Stream() = 0;
};

// A Walker makes data sets on one device. Any thread may call its methods. The data sets may
// outlive the Walker.
class Walker {
 public:
  virtual ~Walker() = default;

  virtual std::string hardware() const = 0;  // This is the device's name, for display.
  virtual int64_t memory_bytes() const = 0;  // This is the device's total memory.
  // `uses_host_memory` is true for a CPU or an integrated GPU, which have no memory of their own.
  virtual bool uses_host_memory() const { return false; }

  // Room returns how many items the device has room for now (docs/memory.md §5). It returns
  // ResourceExhausted if the device should get no data set, for example because other programs are
  // using the device.
  virtual absl::StatusOr<int64_t> Room() const = 0;

  // Make generates a data set of `items` items, which must be from 1 to kMostItems. It returns
  // ResourceExhausted if the device cannot hold them.
  virtual absl::StatusOr<std::unique_ptr<DataSet>> Make(const Key& data_key, int64_t items,
                                                        const CancelCheck& cancelled) const = 0;
};

// The functions below are helpers for the implementations of Walker.

// RoomOnGpu computes Walker::Room for a GPU, from its total memory and its free memory.
absl::StatusOr<int64_t> RoomOnGpu(int64_t total_bytes, int64_t free_bytes);
// RoomOnHost computes Walker::Room for a device that uses the host's memory. It allows half of
// `total_bytes`.
int64_t RoomOnHost(int64_t total_bytes);

// SortProofs returns a kernel's proofs sorted by nonce, or OutOfRange if there were too many.
absl::StatusOr<std::vector<WalkProof>> SortProofs(const FoundProofs& found);

}  // namespace spherepow::memory
