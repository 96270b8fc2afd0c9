// This OpenCL C source emulates the matrix instructions of NVIDIA and AMD, so that tests can run
// the GPU kernels on a CPU. The emulation follows the vendors' documents element by element, and
// does not depend on how our kernels lay out their operands.
#pragma once

namespace spherepow::opencl {

// Pass kEmulatedUnits as Variant::emulation. Each work-item (lane) copies its operands to a global
// array that the other lanes can read, and then computes its own results. Because of that array,
// only one launch may run at a time, with at most kMostItems work-items.
//
// The two emulated instructions are Mma and Mfma. Each computes the matrix D = A * B + C. The
// matrices are spread over a wave, which is the group of lanes that run one instruction together.
// The arguments `a`, `b` and `c` are one lane's elements of A, B and C. The comments below say
// which elements those are, and their divisions round down. For example, in Mma, c[0] of lane 5 is
// the element in row 1 and column 2 of C.
inline constexpr char kEmulatedUnits[] = R"source(
#define kEmulated
#define kMostItems 16384

typedef struct {
  char a[16], b[8];
} Registers;
global Registers shown[kMostItems];

// Returns the registers of the first lane of this work-item's wave.
static global const Registers* Show(int4 a, int2 b) {
  barrier(CLK_GLOBAL_MEM_FENCE);
  vstore16(as_char16(a), 0, shown[get_global_id(0)].a);
  vstore8(as_char8(b), 0, shown[get_global_id(0)].b);
  barrier(CLK_GLOBAL_MEM_FENCE);
  return shown + get_global_id(0) / kLanes * kLanes;
}

// NVIDIA's PTX manual, "Matrix Fragments for mma.m16n8k32". With group = lane / 4 and
// thread = lane % 4, a lane has:
// - As a[i], row group + 8 * (i / 4 % 2) and column 4 * thread + i % 4 + 16 * (i / 8) of A.
// - As b[i], row 4 * thread + i % 4 + 16 * (i / 4) and column group of B.
// - As c[i], row group + 8 * (i / 2) and column 2 * thread + i % 2 of C and D.
static int4 Mma(int4 a, int2 b, int4 c) {
  global const Registers* wave = Show(a, b);
  const uint lane = get_local_id(0) % 32;
  for (uint i = 0; i < 4; ++i, c = c.yzwx) {
    const uint row = lane / 4 + 8 * (i / 2);
    const uint column = 2 * (lane % 4) + i % 2;
    for (uint k = 0; k < 32; ++k) {
      c.x += wave[4 * (row % 8) + k % 16 / 4].a[k % 4 + 4 * (row / 8) + 8 * (k / 16)] *
             wave[4 * column + k % 16 / 4].b[k % 4 + 4 * (k / 16)];
    }
  }
  return c;
}

// AMD's Matrix Instruction Calculator, for v_mfma_i32_16x16x32_i8:
// - A[i][k] is byte k % 8 of lane 16 * (k / 8) + i.
// - B[k][j] is byte k % 8 of lane 16 * (k / 8) + j.
// - C[i][j] and D[i][j] are register i % 4 of lane 16 * (i / 4) + j.
static int4 Mfma(int2 a, int2 b, int4 c) {
  global const Registers* wave = Show((int4)(a, 0, 0), b);
  const uint lane = get_local_id(0) % 64;
  const uint j = lane % 16;
  for (uint i = lane / 16 * 4; i < lane / 16 * 4 + 4; ++i, c = c.yzwx) {
    for (uint k = 0; k < 32; ++k) {
      c.x += wave[16 * (k / 8) + i].a[k % 8] * wave[16 * (k / 8) + j].b[k % 8];
    }
  }
  return c;
}
)source";

}  // namespace spherepow::opencl
