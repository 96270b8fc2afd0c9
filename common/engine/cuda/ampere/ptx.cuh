// Ampere's asynchronous copies and warp-wide products. Every address of type uint32_t is an address
// in shared memory.
#pragma once

#include <cstdint>

namespace spherepow::gpu::ampere {

// StartCopy starts to copy 16 bytes, bypassing the L1 cache.
__device__ __forceinline__ void StartCopy(uint32_t target, const void* source) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(target), "l"(source)
               : "memory");
}

// CommitCopies puts the copies that the thread has started since the last call into one group.
__device__ __forceinline__ void CommitCopies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// WaitForCopies waits until at most kPending of the thread's groups are unfinished.
template <int kPending>
__device__ __forceinline__ void WaitForCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

__device__ __forceinline__ void Prefetch(const void* source) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(source));
}

// LoadFragment reads four matrices of 8 rows by 16 bytes. Each thread of the warp passes the
// address of one row. Threads 0 to 7 pass the first matrix's rows, threads 8 to 15 the second's,
// and so on. Each thread gets one 4-byte word of each matrix. Threads 0 to 3 get the four words of
// row 0, threads 4 to 7 get those of row 1, and so on.
__device__ __forceinline__ uint4 LoadFragment(uint32_t row) {
  uint4 words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(row)
               : "memory");
  return words;
}

// Multiply adds a·bᵀ to d, where a is 16 × 32, b is 8 × 32, and d is 16 × 8. The warp's threads are
// numbered 0 to 31, and each holds four elements of d. A thread's d[0] and d[1] are two
// neighbouring columns of row `thread / 4`, starting at column `2 * (thread % 4)`. Its d[2] and
// d[3] are the same columns, eight rows further down. For example, thread 5 holds columns 2 and 3
// of rows 1 and 9.
__device__ __forceinline__ void Multiply(int (&d)[4], const uint4& a, uint32_t b0, uint32_t b1) {
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

}  // namespace spherepow::gpu::ampere
