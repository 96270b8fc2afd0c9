#include "common/memory/opencl/opencl_walker.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/backend/opencl/queue.h"
#include "common/base/status_macros.h"

namespace spherepow::memory {
namespace {

#include "walk.inc"

// Two walks fill a wavefront of AMD's Instinct cards.
constexpr int64_t kGroupWalks = 2;
constexpr int64_t kGroupSize = kGroupWalks * kLanes;
// Every device takes 1024 bytes of arguments, which is room for so many buffers and the rest.
constexpr int64_t kMostParts = 120;

// A data set lies in several buffers, its parts, since a device limits the size of one.
int64_t PartItems(const opencl::Device& device) {
  return static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::min(device.buffer_bytes / kItemBytes, kMostItems)));
}

std::string WalkSource(int64_t part_items, int64_t parts) {
  std::string source = "#define EACH_PART(F)";
  for (int64_t part = 0; part < parts; ++part) absl::StrAppend(&source, " F(", part, ")");
  const auto define = [&](const char* name, int64_t value) {
    absl::StrAppend(&source, "\n#define ", name, " ", value);
  };
  define("PART_BITS", std::countr_zero<uint64_t>(part_items));
  define("GROUP_WALKS", kGroupWalks);
  define("LANES", kLanes);
  define("STEPS", kSteps);
  define("ITEM_DOMAIN", kItemDomain);
  define("WALK_DOMAIN", kWalkDomain);
  define("ITEM_DOUBLE_ROUNDS", kItemDoubleRounds);
  define("WALK_DOUBLE_ROUNDS", kWalkDoubleRounds);
  define("MOST_PROOFS", kMostProofs);
  return absl::StrCat(source, "\n", kWalkSource);
}

class OpenClDataSet final : public DataSet {
 public:
  OpenClDataSet(std::shared_ptr<opencl::Context> context, cl_program program, opencl::Queue queue,
                int64_t items)
      : context_(std::move(context)),
        program_{program, kGroupSize},
        queue_(std::move(queue)),
        size_(items),
        part_items_(PartItems(context_->device())) {
    for (int64_t first = 0; first < size_; first += part_items_) {
      parts_.emplace_back(std::min(part_items_, size_ - first) * kItemBytes);
    }
  }

  absl::Status Fill(const Key& data_key, const CancelCheck& cancelled) {
    std::vector<opencl::Buffer*> buffers = {&data_key_, &key_, &found_, &repeated_, &digests_};
    for (opencl::Buffer& part : parts_) buffers.push_back(&part);
    SP_RETURN_IF_ERROR(queue_.Allocate(buffers));
    SP_RETURN_IF_ERROR(Write(data_key, data_key_));
    // Short launches let a cancellation through, and keep clear of a display's watchdog.
    const int64_t piece = std::min<int64_t>(part_items_, 1 << 16);
    for (int64_t first = 0; first < size_; first += piece) {
      SP_RETURN_IF_ERROR(CheckCancelled(cancelled));
      const int64_t count = std::min(piece, size_ - first);
      queue_.Launch("fill", program_, "Fill", count * kLanes,
                    {data_key_, first, count, parts_[first / part_items_]});
      SP_RETURN_IF_ERROR(queue_.KeepPace());
    }
    return queue_.Finish();
  }

  absl::StatusOr<std::vector<WalkProof>> Walk(const Key& key, int64_t nonces,
                                              uint64_t threshold) override {
    FoundProofs found = {};
    SP_RETURN_IF_ERROR(Write(key, key_));
    SP_RETURN_IF_ERROR(Write(found.count, found_));
    std::vector<opencl::Argument> arguments = {
        size_, key_, nonces, opencl::Long{std::bit_cast<int64_t>(threshold)}, found_};
    for (const opencl::Buffer& part : parts_) arguments.emplace_back(part);
    queue_.Launch("walk", program_, "Walk", nonces * kLanes, arguments);
    SP_RETURN_IF_ERROR(queue_.Read(found_, std::as_writable_bytes(std::span(&found, 1))));
    return SortProofs(found);
  }

  absl::StatusOr<std::vector<uint64_t>> Repeat(std::span<const KeyedProof> proofs) override {
    std::vector<uint64_t> digests(proofs.size());
    SP_RETURN_IF_ERROR(queue_.Write(std::as_bytes(proofs), repeated_));
    queue_.Launch("repeat", program_, "Repeat", std::ssize(proofs) * kLanes,
                  {data_key_, size_, repeated_, proofs.size(), digests_});
    SP_RETURN_IF_ERROR(queue_.Read(digests_, std::as_writable_bytes(std::span(digests))));
    return digests;
  }

  absl::StatusOr<uint32_t> Stream() override {
    constexpr int64_t kGroupQuads = 4096;
    uint32_t fold = 0;
    SP_RETURN_IF_ERROR(Write(fold, found_));
    for (const opencl::Buffer& part : parts_) {
      const int64_t quads = part.bytes / 16;
      queue_.Launch("stream", program_, "Stream", CeilDiv(quads, kGroupQuads) * kGroupSize,
                    {part, opencl::Long{quads}, kGroupQuads, found_});
    }
    SP_RETURN_IF_ERROR(queue_.Read(found_, std::as_writable_bytes(std::span(&fold, 1))));
    return fold;
  }

 private:
  template <typename T>
  absl::Status Write(const T& value, const opencl::Buffer& buffer) {
    return queue_.Write(std::as_bytes(std::span(&value, 1)), buffer);
  }

  const std::shared_ptr<opencl::Context> context_;
  const opencl::Program program_;
  opencl::Queue queue_;
  const int64_t size_;
  const int64_t part_items_;
  std::vector<opencl::Buffer> parts_;
  opencl::Buffer data_key_{sizeof(Key)};
  opencl::Buffer repeated_{kMostRepeats * sizeof(KeyedProof)};
  opencl::Buffer digests_{kMostRepeats * sizeof(uint64_t)};
  opencl::Buffer key_{sizeof(Key)};
  opencl::Buffer found_{sizeof(FoundProofs)};  // Stream keeps its fold here too.
};

class OpenClWalker final : public Walker {
 public:
  explicit OpenClWalker(const opencl::Device& device)
      : context_(std::make_shared<opencl::Context>(device)) {}

  std::string hardware() const override { return context_->device().name; }
  int64_t memory_bytes() const override { return context_->device().memory_bytes; }

  // OpenCL does not tell how much memory is free, so Make is the first to find a GPU in use.
  bool uses_host_memory() const override {
    return context_->device().kind != opencl::DeviceKind::kDiscreteGpu;
  }

  absl::StatusOr<int64_t> Room() const override {
    const opencl::Device& device = context_->device();
    SP_ASSIGN_OR_RETURN(const int64_t items, uses_host_memory()
                                                 ? RoomOnHost(memory_bytes())
                                                 : RoomOnGpu(memory_bytes(), memory_bytes()));
    return std::min(items, kMostParts * PartItems(device));
  }

  absl::StatusOr<std::unique_ptr<DataSet>> Make(const Key& data_key, int64_t items,
                                                const CancelCheck& cancelled) const override {
    SP_ASSIGN_OR_RETURN(const int64_t room, Room());
    if (items > room) {
      return absl::ResourceExhaustedError(
          absl::StrCat(hardware(), " has room for ", room, " items, and not for ", items));
    }
    const int64_t part_items = PartItems(context_->device());
    SP_ASSIGN_OR_RETURN(cl_program program,
                        context_->Build(WalkSource(part_items, CeilDiv(items, part_items))));
    SP_ASSIGN_OR_RETURN(opencl::Queue queue, opencl::Queue::Open(*context_));
    auto data = std::make_unique<OpenClDataSet>(context_, program, std::move(queue), items);
    SP_RETURN_IF_ERROR(data->Fill(data_key, cancelled));
    return data;
  }

 private:
  const std::shared_ptr<opencl::Context> context_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Walker>> MakeOpenClWalker(const opencl::Device& device) {
  if (device.runs_our_source && device.group_size >= kGroupSize &&
      device.buffer_bytes >= kItemBytes) {
    return std::make_unique<OpenClWalker>(device);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      device.name, " lacks what a walk needs: OpenCL C 1.2, and work-groups of ", kGroupSize));
}

}  // namespace spherepow::memory
