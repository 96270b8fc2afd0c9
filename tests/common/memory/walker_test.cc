// Every walker is held to the reference, and the reference to the known answers of memory §9.
#include <algorithm>
#include <cstdlib>

#include "common/memory/cpu/cpu_walker.h"
#include "common/memory/plan.h"
#include "common/memory/recheck.h"
#include "common/memory/reference.h"
#include "common/memory/selftest.h"
#include "common/memory/walkers.h"
#include "tests/common/engine/harness.h"
#include "tests/support/status.h"
#ifdef SPHEREPOW_HAS_OPENCL
#include "common/memory/opencl/opencl_walker.h"
#endif

namespace spherepow::memory {
namespace {

using absl::StatusCode;
using testing::Fails;

Key KnownDataKey() { return DataKey(Sha256("data"), 0); }
Key KnownKey() { return FirstKey({{}, Sha256("chain"), 2, {{37, 257}, {5, 301}}}); }

const std::vector<reference::Item>& KnownItems() {
  static const auto items = [] {
    std::vector<reference::Item> made(37);
    for (uint32_t i = 0; i < made.size(); ++i) made[i] = reference::MakeItem(KnownDataKey(), i);
    return made;
  }();
  return items;
}

std::vector<WalkProof> ReferenceWalks(int64_t items, uint32_t nonces) {
  std::vector<WalkProof> walks(nonces);
  for (uint32_t nonce = 0; nonce < nonces; ++nonce) {
    const auto fetch = [](uint32_t index) { return KnownItems().at(index); };
    walks[nonce] = {nonce, reference::Walk(fetch, items, KnownKey(), nonce)};
  }
  return walks;
}

TEST(Reference, TenDoubleRoundsGiveTheBlockOfRfc8439) {
  const reference::Block block = reference::Stir(
      {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, 0x03020100, 0x07060504, 0x0b0a0908,
       0x0f0e0d0c, 0x13121110, 0x17161514, 0x1b1a1918, 0x1f1e1d1c, 1, 0x09000000, 0x4a000000, 0},
      10);
  EXPECT_EQ(block[0], 0xe4e7f110);
  EXPECT_EQ(block[15], 0x4e3c50a2);
}

TEST(Reference, GivesTheKnownAnswers) {
  EXPECT_EQ(KnownItems()[36][0][0], 0x9b17c34d);
  EXPECT_EQ(KnownItems()[36][31][15], 0x3de29e2b);
  EXPECT_EQ(ReferenceWalks(37, 1)[0].digest, 0x30f66aca4b67ec9a);
}

TEST(WalkWithoutDataSet, GivesTheKnownAnswerForTheLargestDataSetOnEveryPath) {
  for (const Path* path : UsablePaths()) {
    EXPECT_EQ(WalkWithoutDataSet(*path, KnownDataKey(), kMostItems, KnownKey(), 0),
              0x3ac8f854cea6c8af)
        << path->name;
  }
}

TEST(RoomOnGpu, LeavesAMarginThatGrowsWithTheCardAndSparesOtherPrograms) {
  constexpr int64_t kGib = 1 << 30;
  EXPECT_EQ(RoomOnGpu(24 * kGib, 23 * kGib).value_or(0) * kItemBytes, 23 * kGib - 3 * kGib / 4);
  EXPECT_EQ(RoomOnGpu(192 * kGib, 189 * kGib).value_or(0) * kItemBytes, 186 * kGib);
  EXPECT_THAT(RoomOnGpu(80 * kGib, 40 * kGib),
              Fails(StatusCode::kResourceExhausted, "42.95 GB of the GPU's 85.90 GB are in use"));
  EXPECT_THAT(RoomOnGpu(kGib / 2, kGib / 2), Fails(StatusCode::kResourceExhausted, "GPU"));
}

// The parameter is a CPU path's name, "cuda", "opencl", or "opencl_parts" for buffers of 8 items.
class EveryWalker : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const absl::StatusOr<std::shared_ptr<Walker>> walker = Open();
    if (!walker.ok() && GetParam() == "cuda") return testing::SkipWithoutGpu(walker.status());
    if (absl::IsUnavailable(walker.status())) GTEST_SKIP() << walker.status().message();
    ASSERT_OK_AND_ASSIGN(walker_, walker);
  }

  std::shared_ptr<Walker> walker_;

 private:
  static absl::StatusOr<std::shared_ptr<Walker>> Open() {
    if (GetParam() == "cuda") return OpenWalker({"cuda", 0}, 0);
    if (GetParam().starts_with("opencl")) return OpenOpenCl();
    for (const Path* path : UsablePaths()) {
      if (GetParam() == path->name) return MakeCpuWalker(*path, 2);
    }
    return absl::UnavailableError("this CPU lacks that path");
  }

  static absl::StatusOr<std::shared_ptr<Walker>> OpenOpenCl() {
    if (std::getenv("SPHEREPOW_TEST_OPENCL") == nullptr) {
      return absl::UnavailableError("SPHEREPOW_TEST_OPENCL names no device");
    }
    const DeviceId id = DeviceId::Parse(testing::OpenClDevice()).value();
#ifdef SPHEREPOW_HAS_OPENCL
    if (GetParam() == "opencl_parts") {
      SP_ASSIGN_OR_RETURN(opencl::Device device, opencl::FindDevice(id.index));
      device.buffer_bytes = 9 * kItemBytes;
      return MakeOpenClWalker(device);
    }
#endif
    return OpenWalker(id, 0);
  }
};

TEST_P(EveryWalker, GivesTheReferencesDigestsAndItemsOnRaggedSizes) {
  for (const auto& [items, nonces] : {std::pair{1, 1}, {37, 67}}) {
    ASSERT_OK_AND_ASSIGN(const auto data, walker_->Make(KnownDataKey(), items, {}));
    ASSERT_OK_AND_ASSIGN(const auto walks, data->Walk(KnownKey(), nonces, UINT64_MAX));
    EXPECT_EQ(walks, ReferenceWalks(items, nonces)) << items << " items";
    uint32_t fold = 0;
    for (int index = 0; index < items; ++index) {
      for (const reference::Block& block : KnownItems()[index]) {
        for (const uint32_t word : block) fold ^= word;
      }
    }
    EXPECT_EQ(data->Stream().value_or(0), fold) << items << " items";
  }
}

TEST_P(EveryWalker, KeepsOnlyDigestsBelowTheThresholdAndRefusesTooMany) {
  ASSERT_OK_AND_ASSIGN(const auto data, walker_->Make(KnownDataKey(), 5, {}));
  EXPECT_THAT(data->Walk(KnownKey(), kMostProofs + 1, UINT64_MAX),
              Fails(StatusCode::kOutOfRange, "513 proofs"));
  const WalkProof first = ReferenceWalks(5, 1)[0];
  EXPECT_EQ(data->Walk(KnownKey(), 1, first.digest).value(), std::vector<WalkProof>());
  EXPECT_EQ(data->Walk(KnownKey(), 1, first.digest + 1).value(), std::vector{first});
}

TEST_P(EveryWalker, RepeatsWalksUnderTheirOwnKeys) {
  ASSERT_OK_AND_ASSIGN(const auto data, walker_->Make(KnownDataKey(), 37, {}));
  const std::vector<WalkProof> known = ReferenceWalks(37, 3);
  const uint64_t other = data->Walk({{7}}, 2, UINT64_MAX).value().at(1).digest;
  const KeyedProof proofs[] = {{KnownKey(), {2, 0}}, {{{7}}, {1, 0}}, {KnownKey(), {0, 0}}};
  EXPECT_EQ(data->Repeat(proofs).value(), std::vector({known[2].digest, other, known[0].digest}));
}

TEST_P(EveryWalker, PassesTheSelfTest) { EXPECT_OK(SelfTest(*walker_)); }

TEST_P(EveryWalker, RefusesADataSetThatIsCancelledOrTooLarge) {
  EXPECT_THAT(walker_->Make({}, 5, [] { return true; }), Fails(StatusCode::kCancelled, ""));
  if (walker_->memory_bytes() >= kMostItems * kItemBytes) GTEST_SKIP() << "the largest one fits";
  EXPECT_THAT(walker_->Make({}, kMostItems, {}), Fails(StatusCode::kResourceExhausted, ""));
}

INSTANTIATE_TEST_SUITE_P(, EveryWalker,
                         ::testing::Values("avx512", "avx2", "portable", "cuda", "opencl",
                                           "opencl_parts"),
                         [](const auto& info) { return info.param; });

TEST(CudaWalker, FillsTheCardWalksAllOfItAndGivesItBack) {
  const auto walker = OpenWalker({"cuda", 0}, 0);
  if (!walker.ok()) return testing::SkipWithoutGpu(walker.status());
  ASSERT_OK_AND_ASSIGN(const int64_t room, (*walker)->Room());
  {
    ASSERT_OK_AND_ASSIGN(const auto data, (*walker)->Make(KnownDataKey(), room, {}));
    EXPECT_THAT((*walker)->Room(), Fails(StatusCode::kResourceExhausted, "in use"));
    ASSERT_OK_AND_ASSIGN(const auto walks, data->Walk(KnownKey(), 64, UINT64_MAX));
    ASSERT_EQ(walks.size(), 64);
    for (const WalkProof& walk : walks) {
      EXPECT_EQ(walk.digest, WalkWithoutDataSet(*UsablePaths().front(), KnownDataKey(), room,
                                                KnownKey(), walk.nonce));
    }
    // These are as many proofs as a chain of 5 s has.
    std::vector<KeyedProof> batch;
    for (uint32_t link = 0; link < 256; ++link) {
      ASSERT_OK_AND_ASSIGN(const auto proofs, data->Walk({{link}}, 128, UINT64_MAX));
      for (const WalkProof& proof : proofs) batch.push_back({{{link}}, proof});
      if (std::ssize(batch) < kMostRepeats) continue;
      ASSERT_OK_AND_ASSIGN(const auto digests, data->Repeat(batch));
      for (size_t i = 0; i < batch.size(); ++i) ASSERT_EQ(digests[i], batch[i].proof.digest);
      batch.clear();
    }
  }
  // The kernels' own code may have been loaded meanwhile.
  EXPECT_GT((*walker)->Room().value_or(0) * kItemBytes, room * kItemBytes - (16 << 20));
}

// The processor's fastest path, but for one wrong bit in item 9 for as long as `flipping` is set.
class Recheck : public ::testing::Test {
 protected:
  static constexpr int64_t kItems = 2000;

  // Walk makes the data set, and takes 60 walks through it.
  void Walk() {
    path_.make = [](const Key& key, uint32_t number, uint32_t domain, int rounds, Rows& blocks) {
      UsablePaths().front()->make(key, number, domain, rounds, blocks);
      if (flipping && domain == kItemDomain && number == 9) blocks.words[3][5] ^= 1;
    };
    data_ = MakeCpuWalker(path_, 1)->Make(KnownDataKey(), kItems, {}).value();
    const std::vector<WalkProof> walks = data_->Walk(KnownKey(), 60, UINT64_MAX).value();
    for (const WalkProof& walk : walks) proofs_.push_back({KnownKey(), walk});
  }
  absl::Status Check(bool enough) {
    return RecheckProofs(*data_, KnownDataKey(), kItems, proofs_, [=] { return enough; });
  }

  static inline bool flipping = false;
  Path path_ = *UsablePaths().front();
  std::unique_ptr<DataSet> data_;
  std::deque<KeyedProof> proofs_;
};

TEST_F(Recheck, FindsOneFlippedBitOfTheDataSet) {
  flipping = true;
  Walk();
  flipping = false;
  EXPECT_THAT(Check(false), Fails(StatusCode::kDataLoss, "false proof"));
}

TEST_F(Recheck, ReachesTheOldestProofUnlessItsTimeIsUp) {
  Walk();
  proofs_.front().proof.digest ^= 1;
  EXPECT_THAT(Check(false), Fails(StatusCode::kDataLoss, "false proof"));
  EXPECT_OK(Check(true));
}

TEST_F(Recheck, AnErrorOfTheRepetitionAloneIsNoFault) {
  Walk();
  flipping = true;
  EXPECT_OK(Check(false));
  flipping = false;
}

TEST(MemorySelfTest, FailsOnAPathWithOneWrongBit) {
  static Path wrong = kPortablePath;
  wrong.finish = [](Rows& state) {
    kPortablePath.finish(state);
    state.words[0][7] ^= 1;
  };
  EXPECT_THAT(SelfTest(*MakeCpuWalker(wrong, 1)), Fails(StatusCode::kDataLoss, "known answer"));
}

}  // namespace
}  // namespace spherepow::memory
