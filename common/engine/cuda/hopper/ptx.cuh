// Hopper's barriers, bulk copies and warpgroup products. Every address of type uint32_t is an
// address in shared memory.
#pragma once

#include <cstdint>

namespace spherepow::gpu::hopper {

__device__ __forceinline__ void InitBarrier(uint32_t barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

__device__ __forceinline__ void PublishBarriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// A barrier goes through numbered phases. Wait waits for the end of an even phase if `parity` is 0,
// and of an odd phase if `parity` is 1.
__device__ __forceinline__ void Wait(uint32_t barrier, uint32_t parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "  @!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

__device__ __forceinline__ void ArriveExpecting(uint32_t barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

// ArriveAt counts one arrival on a barrier in block number `rank` of the cluster. `barrier` is the
// barrier's address within that block's shared memory.
__device__ __forceinline__ void ArriveAt(uint32_t barrier, int rank) {
  asm volatile(
      "{ .reg .b32 remote;\n"
      "  mapa.shared::cluster.u32 remote, %0, %1;\n"
      "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

__device__ __forceinline__ void SyncCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// PassTurn and TakeTurn use a named barrier between two warpgroups. One warpgroup passes the turn,
// and the other takes it.
__device__ __forceinline__ void PassTurn(int name) {
  asm volatile("bar.arrive %0, 256;" ::"r"(name) : "memory");
}
__device__ __forceinline__ void TakeTurn(int name) {
  asm volatile("bar.sync %0, 256;" ::"r"(name) : "memory");
}

// BulkLoad starts a copy by the tensor memory accelerator. As the bytes arrive, they are counted on
// `barrier`.
__device__ __forceinline__ void BulkLoad(uint32_t target, const void* source, int bytes,
                                         uint32_t barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(target),
      "l"(source), "r"(bytes), "r"(barrier)
      : "memory");
}

// BulkLoadForAll is like BulkLoad, but copies into every block of the cluster whose bit is set in
// `ranks`. The bytes are counted on each of those blocks' barriers.
__device__ __forceinline__ void BulkLoadForAll(uint32_t target, const void* source, int bytes,
                                               uint32_t barrier, uint16_t ranks) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1], %2, [%3], %4;" ::"r"(target),
      "l"(source), "r"(bytes), "r"(barrier), "h"(ranks)
      : "memory");
}

template <int kRegisters>
__device__ __forceinline__ void GiveUpRegisters() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}
template <int kRegisters>
__device__ __forceinline__ void ClaimRegisters() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

__device__ __forceinline__ void BeginProducts() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void CommitProducts() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
// WaitForProducts waits until at most kPending committed groups are unfinished.
template <int kPending>
__device__ __forceinline__ void WaitForProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Pin keeps the compiler from moving a use of the sums across this point.
template <int kCount>
__device__ __forceinline__ void Pin(int (&sums)[kCount]) {
#pragma unroll
  for (int& sum : sums) asm volatile("" : "+r"(sum)::"memory");
}

// A descriptor tells wgmma where an operand lies. Descriptor returns one for swizzled rows of 128
// bytes, with 1024 bytes from one group of eight rows to the next. Adding 1 to a descriptor moves
// its address on by 16 bytes.
__device__ __forceinline__ uint64_t Descriptor(uint32_t address) {
  constexpr uint64_t kSwizzle128 = uint64_t{1} << 62;
  constexpr uint64_t kGroupStride = uint64_t{1024 / 16} << 32;
  return kSwizzle128 | kGroupStride | 1U << 16 | (address & 0x3ffff) / 16;
}

// A wgmma instruction must list each of its result registers. These macros build those lists.
// clang-format off
#define SP_SUMS_4(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define SP_SUMS_16(i) SP_SUMS_4(i), SP_SUMS_4((i) + 4), SP_SUMS_4((i) + 8), SP_SUMS_4((i) + 12)
#define SP_SUMS_64 SP_SUMS_16(0), SP_SUMS_16(16), SP_SUMS_16(32), SP_SUMS_16(48)
#define SP_SUMS_96 SP_SUMS_64, SP_SUMS_16(64), SP_SUMS_16(80)
#define SP_SUMS_112 SP_SUMS_96, SP_SUMS_16(96)
#define SP_SUMS_128 SP_SUMS_112, SP_SUMS_16(112)
#define SP_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define SP_NAMES_60 SP_TEN() SP_TEN(1) SP_TEN(2) SP_TEN(3) SP_TEN(4) SP_TEN(5)
#define SP_NAMES_90 SP_NAMES_60 SP_TEN(6) SP_TEN(7) SP_TEN(8)
#define SP_NAMES_110 SP_NAMES_90 SP_TEN(9) SP_TEN(10)
#define SP_NAMES_120 SP_NAMES_110 SP_TEN(11)
#define SP_MULTIPLY(columns, count, names, operands, flag)                                     \
  __device__ __forceinline__ void Multiply(int (&d)[count], uint64_t a, uint64_t b, int add) { \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, " flag ", 0;\n"                           \
                 "  wgmma.mma_async.sync.aligned.m64n" #columns "k32.s32.s8.s8 "               \
                 "{" names "}, " operands ", add; }"                                           \
                 : SP_SUMS_##count : "l"(a), "l"(b), "r"(add));                                \
  }

// Multiply(d, a, b, add) starts to compute d = a·bᵀ + (add ? d : 0). `a` and `b` are descriptors of
// matrices with 32 codes in each row. The result has 64 rows, and twice as many columns as the
// array `d` has entries. Each of the four warps gets 16 consecutive rows. A warp's threads are
// numbered 0 to 31. A thread's d[0] and d[1] are two neighbouring columns of row `thread / 4`,
// starting at column `2 * (thread % 4)`. d[2] and d[3] are the same columns, eight rows further
// down. Each further four entries of d repeat this pattern, eight columns further right.
SP_MULTIPLY(192, 96, SP_NAMES_90 "%90,%91,%92,%93,%94,%95", "%96, %97", "%98")
SP_MULTIPLY(224, 112, SP_NAMES_110 "%110,%111", "%112, %113", "%114")
SP_MULTIPLY(256, 128, SP_NAMES_120 "%120,%121,%122,%123,%124,%125,%126,%127", "%128, %129", "%130")
// clang-format on

}  // namespace spherepow::gpu::hopper
