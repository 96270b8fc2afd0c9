// The kernels that make, walk and stream a data set, in OpenCL C 1.2. A work-item is one lane, and
// holds its block in registers. An item is 128 quads of words, with a lane's at q·LANES + lane.
//
// The host defines the constants of walk.h, and these:
//   GROUP_WALKS  how many walks share a work-group
//   PART_BITS    a buffer holds 2^PART_BITS items, since a device limits the size of one
//   EACH_PART    EACH_PART(F) is F(0) F(1) and so on, once for each buffer
#define GROUP __attribute__((reqd_work_group_size(GROUP_WALKS * LANES, 1, 1)))
#define EACH_WORD _Pragma("unroll") for (uint w = 0; w < 16; ++w)
#define EACH_QUAD _Pragma("unroll") for (uint q = 0; q < 4; ++q)

// Memory §2.
static inline void Quarter(uint* x, uint a, uint b, uint c, uint d) {
  x[a] += x[b];
  x[d] = rotate(x[d] ^ x[a], 16U);
  x[c] += x[d];
  x[b] = rotate(x[b] ^ x[c], 12U);
  x[a] += x[b];
  x[d] = rotate(x[d] ^ x[a], 8U);
  x[c] += x[d];
  x[b] = rotate(x[b] ^ x[c], 7U);
}

static inline void DoubleRound(uint* x) {
  Quarter(x, 0, 4, 8, 12);
  Quarter(x, 1, 5, 9, 13);
  Quarter(x, 2, 6, 10, 14);
  Quarter(x, 3, 7, 11, 15);
  Quarter(x, 0, 5, 10, 15);
  Quarter(x, 1, 6, 11, 12);
  Quarter(x, 2, 7, 8, 13);
  Quarter(x, 3, 4, 9, 14);
}

static inline void Stir(uint* x, uint double_rounds) {
  uint before[16];
  EACH_WORD before[w] = x[w];
  for (uint done = 0; done < double_rounds; ++done) DoubleRound(x);
  EACH_WORD x[w] += before[w];
}

static inline void SetBlock(__global const uint* key, uint number, uint lane, uint domain,
                            uint* x) {
  const uint block[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574, key[0], key[1],
                          key[2],     key[3],     key[4],     key[5],     key[6], key[7],
                          number,     0,          lane,       domain};
  EACH_WORD x[w] = block[w];
}

// Memory §3. The kernel makes `count` items of one buffer, from the index `first` on.
__kernel GROUP void Fill(__global const uint* data_key, uint first, uint count,
                         __global uint4* part) {
  const uint lane = get_global_id(0) % LANES;
  const uint index = first + get_global_id(0) / LANES;
  if (index - first >= count) return;
  uint x[16];
  SetBlock(data_key, index, lane, ITEM_DOMAIN, x);
  Stir(x, ITEM_DOUBLE_ROUNDS);
  __global uint4* const item = part + (ulong)(index % (1U << PART_BITS)) * 4 * LANES;
  EACH_QUAD item[q * LANES + lane] = (uint4)(x[4 * q], x[4 * q + 1], x[4 * q + 2], x[4 * q + 3]);
}

// Share lets a walk's lanes see each other's words: word w of a lane is at w·LANES + lane.
static inline void Share(const uint* x, uint lane, __local uint* rows) {
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_WORD rows[w * LANES + lane] = x[w];
  barrier(CLK_LOCAL_MEM_FENCE);
}

static inline uint Fold(__local const uint* rows, uint word) {
  __local const uint4* const row = (__local const uint4*)(rows + word * LANES);
  const uint4 folds = row[0] ^ row[1] ^ row[2] ^ row[3] ^ row[4] ^ row[5] ^ row[6] ^ row[7];
  return folds.x ^ folds.y ^ folds.z ^ folds.w;
}

// StartWalk, MixLanes and FinishWalk are the parts of memory §4. Each leaves the state in `rows`.
static inline void StartWalk(__global const uint* key, uint nonce, uint lane, __local uint* rows,
                             uint* x) {
  SetBlock(key, nonce, lane, WALK_DOMAIN, x);
  Stir(x, WALK_DOUBLE_ROUNDS);
  Share(x, lane, rows);
}

// `rows` holds the words from before they cross the lanes. Word 0 stays in its lane, so its row
// still names the next item.
static inline void MixLanes(uint lane, __local uint* rows, uint* x) {
  DoubleRound(x);
  Share(x, lane, rows);
  EACH_WORD x[w] = rows[w * LANES + (lane + w) % LANES];
}

static inline ulong FinishWalk(uint lane, __local uint* rows, uint* x) {
  Stir(x, WALK_DOUBLE_ROUNDS);
  Share(x, lane, rows);
  return upsample(Fold(rows, 1), Fold(rows, 0));
}

#define PART_PARAMETER(n) , __global const uint4* part##n
#define CHOOSE_PART(n) \
  if (index >> PART_BITS == n) part = part##n;

// Memory §4. `found` is walk.h's FoundProofs. A walk beyond `nonces` runs too, for the barriers.
__kernel GROUP void Walk(uint items, __global const uint* key, uint nonces, ulong threshold,
                         __global ulong* found EACH_PART(PART_PARAMETER)) {
  __local uint4 group_rows[GROUP_WALKS][4 * LANES];
  __local uint* const rows = (__local uint*)group_rows[get_local_id(0) / LANES];
  const uint lane = get_local_id(0) % LANES;
  const uint nonce = get_global_id(0) / LANES;
  uint x[16];
  StartWalk(key, nonce, lane, rows, x);
  for (uint taken = 0; taken < STEPS; ++taken) {
    const uint index = mul_hi(Fold(rows, 0), items);
    __global const uint4* part = part0;
    EACH_PART(CHOOSE_PART)
    __global const uint4* const item = part + (ulong)(index % (1U << PART_BITS)) * 4 * LANES;
    EACH_QUAD {
      const uint4 words = item[q * LANES + lane];
      x[4 * q] ^= words.x;
      x[4 * q + 1] ^= words.y;
      x[4 * q + 2] ^= words.z;
      x[4 * q + 3] ^= words.w;
    }
    MixLanes(lane, rows, x);
  }
  const ulong digest = FinishWalk(lane, rows, x);
  if (lane != 0 || nonce >= nonces || digest >= threshold) return;
  const uint place = atomic_inc((__global uint*)found);
  if (place >= MOST_PROOFS) return;
  found[1 + 2 * place] = nonce;
  found[2 + 2 * place] = digest;
}

// Repeat writes the digests of the walks of `count` proofs, and makes each item that they meet. A
// proof is walk.h's KeyedProof: 12 words, of which the ninth is the nonce.
__kernel GROUP void Repeat(__global const uint* data_key, uint items, __global const uint* proofs,
                           uint count, __global ulong* digests) {
  __local uint4 group_rows[GROUP_WALKS][4 * LANES];
  __local uint* const rows = (__local uint*)group_rows[get_local_id(0) / LANES];
  const uint lane = get_local_id(0) % LANES;
  const uint walk = get_global_id(0) / LANES;
  // A walk beyond `count` runs too, for the barriers.
  __global const uint* const proof = proofs + 12 * min(walk, count - 1);
  uint x[16];
  StartWalk(proof, proof[8], lane, rows, x);
  for (uint taken = 0; taken < STEPS; ++taken) {
    uint item[16];
    SetBlock(data_key, mul_hi(Fold(rows, 0), items), lane, ITEM_DOMAIN, item);
    Stir(item, ITEM_DOUBLE_ROUNDS);
    EACH_WORD x[w] ^= item[w];
    MixLanes(lane, rows, x);
  }
  const ulong digest = FinishWalk(lane, rows, x);
  if (lane == 0 && walk < count) digests[walk] = digest;
}

// The kernel XORs every word of one buffer into `fold`. Each work-group reads a run of its own.
__kernel GROUP void Stream(__global const uint4* part, ulong quads, uint group_quads,
                           __global uint* fold) {
  __local uint group_fold;
  if (get_local_id(0) == 0) group_fold = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const ulong first = (ulong)get_group_id(0) * group_quads;
  const uint count = min(quads - first, (ulong)group_quads);
  uint4 folds = 0;
#pragma unroll 4
  for (uint i = get_local_id(0); i < count; i += GROUP_WALKS * LANES) folds ^= part[first + i];
  atomic_xor(&group_fold, folds.x ^ folds.y ^ folds.z ^ folds.w);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_xor(fold, group_fold);
}
