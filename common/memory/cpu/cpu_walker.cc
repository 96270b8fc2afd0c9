#include "common/memory/cpu/cpu_walker.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <new>

#include "absl/strings/str_cat.h"
#include "common/backend/cpu/buffer.h"
#include "common/backend/cpu/workers.h"
#include "common/base/machine.h"
#include "common/base/status_macros.h"
#include "common/memory/chacha.h"

namespace spherepow::memory {
namespace {

// A thread takes turns among so many walks, so that one's item arrives during the others' steps.
constexpr int kWalksInTurn = 4;

uint32_t Fold(const Rows& state, int word) {
  uint32_t fold = 0;
  for (const uint32_t lane : state.words[word]) fold ^= lane;
  return fold;
}

uint64_t FinishWalk(const Path& path, Rows& state) {
  path.finish(state);
  return uint64_t{Fold(state, 1)} << 32 | Fold(state, 0);
}

class CpuDataSet final : public DataSet {
 public:
  CpuDataSet(const Path& path, int threads, int64_t items)
      : path_(path), size_(items), items_(items), workers_(threads) {}

  absl::Status Fill(const Key& data_key, const CancelCheck& cancelled) {
    data_key_ = data_key;
    return workers_.Run(size_, 40'000 * size_, cancelled, [&](int64_t index, int) {
      path_.make(data_key, index, kItemDomain, kItemDoubleRounds, items_.data()[index]);
    });
  }

  absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                              uint64_t threshold) override {
    FoundProofs found = {};
    const auto task = [&](int64_t group, int) {
      const int64_t first = group * kWalksInTurn;
      const std::array<uint64_t, kWalksInTurn> digests = WalkInTurns(key, first);
      for (int i = 0; i < kWalksInTurn && first + i < nonces; ++i) {
        if (digests[i] >= threshold) continue;
        const uint32_t place = std::atomic_ref(found.count)++;
        if (place < kMostProofs)
          found.places[place] = {static_cast<uint64_t>(first + i), digests[i]};
      }
    };
    SP_RETURN_IF_ERROR(
        workers_.Run(CeilDiv<int64_t>(nonces, kWalksInTurn), 10'000 * nonces, {}, task));
    return SortProofs(found);
  }

  absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) override {
    std::vector<uint64_t> digests(proofs.size());
    const int64_t count = std::ssize(proofs);
    SP_RETURN_IF_ERROR(workers_.Run(count, 3'000'000 * count, {}, [&](int64_t i, int) {
      digests[i] =
          WalkWithoutDataSet(path_, data_key_, size_, proofs[i].key, proofs[i].proof.nonce);
    }));
    return digests;
  }

  absl::StatusOr<uint32_t> Stream() override {
    constexpr int64_t kPiece = 1024;
    std::atomic<uint32_t> fold = 0;
    SP_RETURN_IF_ERROR(
        workers_.Run(CeilDiv(size_, kPiece), 200 * size_, {}, [&](int64_t piece, int) {
          const int64_t first = piece * kPiece;
          fold ^= path_.stream(items_.data() + first, std::min(kPiece, size_ - first));
        }));
    return fold.load();
  }

 private:
  std::array<uint64_t, kWalksInTurn> WalkInTurns(const Key& key, int64_t first_nonce) const {
    std::array<Rows, kWalksInTurn> states;
    std::array<const Rows*, kWalksInTurn> next{};
    const auto named = [&](int i) { return items_.data() + NamedItem(Fold(states[i], 0), size_); };
    for (int i = 0; i < kWalksInTurn; ++i) {
      path_.make(key, first_nonce + i, kWalkDomain, kWalkDoubleRounds, states[i]);
      next[i] = named(i);
    }
    for (int step = 0; step < kSteps; ++step) {
      for (int i = 0; i < kWalksInTurn; ++i) {
        path_.step(*next[i], next[(i + kWalksInTurn - 1) % kWalksInTurn], states[i]);
        next[i] = named(i);
      }
    }
    std::array<uint64_t, kWalksInTurn> digests{};
    for (int i = 0; i < kWalksInTurn; ++i) digests[i] = FinishWalk(path_, states[i]);
    return digests;
  }

  const Path& path_;
  const int64_t size_;
  Key data_key_ = {};
  const cpu::Buffer<Rows> items_;
  cpu::Workers workers_;
};

class CpuWalker final : public Walker {
 public:
  CpuWalker(const Path& path, int threads) : path_(path), threads_(threads) {}

  std::string hardware() const override {
    return absl::StrCat(ProcessorName(), ", ", path_.name, ", ", threads_,
                        threads_ == 1 ? " thread" : " threads");
  }
  int64_t memory_bytes() const override { return HostMemoryBytes(); }
  bool uses_host_memory() const override { return true; }
  absl::StatusOr<int64_t> Room() const override { return RoomOnHost(memory_bytes()); }

  absl::StatusOr<std::unique_ptr<DataSet>> Make(const Key& data_key, int64_t items,
                                                const CancelCheck& cancelled) const override try {
    // Linux would grant more than it has, and kill the process while it fills that memory.
    if (items > RoomOnHost(memory_bytes())) return OutOfHostMemory();
    auto data = std::make_unique<CpuDataSet>(path_, threads_, items);
    SP_RETURN_IF_ERROR(data->Fill(data_key, cancelled));
    return data;
  } catch (const std::bad_alloc&) {
    return OutOfHostMemory();
  }

 private:
  const Path& path_;
  const int threads_;
};

}  // namespace

std::vector<const Path*> UsablePaths() {
  std::vector<const Path*> paths;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f")) paths.push_back(&kAvx512Path);
  if (__builtin_cpu_supports("avx2")) paths.push_back(&kAvx2Path);
#endif
  paths.push_back(&kPortablePath);
  return paths;
}

std::unique_ptr<Walker> MakeCpuWalker(const Path& path, int threads) {
  return std::make_unique<CpuWalker>(path, threads > 0 ? threads : UsableCores());
}

uint64_t WalkWithoutDataSet(const Path& path, const Key& data_key, int64_t items, const Key& key,
                            uint32_t nonce) {
  Rows state;
  Rows item;
  path.make(key, nonce, kWalkDomain, kWalkDoubleRounds, state);
  for (int step = 0; step < kSteps; ++step) {
    path.make(data_key, NamedItem(Fold(state, 0), items), kItemDomain, kItemDoubleRounds, item);
    path.step(item, &item, state);
  }
  return FinishWalk(path, state);
}

}  // namespace spherepow::memory
