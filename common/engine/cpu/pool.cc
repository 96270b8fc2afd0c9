#include "common/engine/cpu/pool.h"

#include <algorithm>
#include <array>
#include <vector>

#include "common/base/status_macros.h"
#include "common/protocol/seeds.h"
#include "common/protocol/ziggurat.h"

namespace spherepow::cpu {
namespace {

constexpr int64_t kChunksPerThread = 8;
constexpr int64_t kNanosecondsPerDraw = 3;

// The values of the attempts that start in one range of draws.
struct Chunk {
  int64_t first_draw = 0;  // Of its first attempt.
  int64_t end_draw = 0;    // Where the next chunk's first attempt starts.
  int64_t start = 0;       // Its place in the pool.
  int64_t count = 0;
  std::vector<Half> values;
};

// Takes `draw` to start an attempt, and keeps the attempts that start in begin..end−1.
void Decode(Pcg64 stream, int64_t draw, int64_t begin, int64_t end, const Kernels& kernels,
            Chunk& chunk) {
  const ZigguratTables& tables = HostZigguratTables();
  stream.Skip(draw);
  while (draw < begin) draw += AttemptNormal(stream, tables).draws;
  chunk.first_draw = draw;
  chunk.values.resize(end - begin);
  chunk.count = 0;
  std::array<float, 1024> unrounded;
  while (draw < end) {
    const int64_t stop = std::min<int64_t>(end, draw + std::ssize(unrounded));
    int64_t count = 0;
    while (draw < stop) {
      const NormalAttempt attempt = AttemptNormal(stream, tables);
      unrounded[count] = static_cast<float>(kWeightSpread * attempt.value);
      count += attempt.accepted ? 1 : 0;
      draw += attempt.draws;
    }
    kernels.elementwise.to_half(unrounded.data(), count, &chunk.values[chunk.count]);
    chunk.count += count;
  }
  chunk.end_draw = draw;
}

int64_t ChunksAtOnce(int64_t values, int64_t draws, int threads) {
  return std::min(kChunksPerThread * threads, CeilDiv(values, draws));
}

}  // namespace

absl::Status GeneratePool(const std::string& block_hash, int64_t size, const Kernels& kernels,
                          Workers& workers, const CancelCheck& cancelled, PoolSink sink,
                          const PoolChunking& chunking) {
  const Pcg64 stream = PoolStream(block_hash);
  const int64_t draws = chunking.draws;
  std::vector<Chunk> chunks(ChunksAtOnce(size, draws, workers.count()));
  int64_t next_attempt = 0;
  for (int64_t made = 0, base = 0; made < size;) {
    const int64_t count = ChunksAtOnce(size - made, draws, workers.count());
    const int64_t cost = count * draws * kNanosecondsPerDraw;
    SP_RETURN_IF_ERROR(workers.Run(count, cost, cancelled, [&](int64_t c, int) {
      const int64_t begin = base + c * draws;
      Decode(stream, std::max<int64_t>(0, begin - chunking.lead_in), begin, begin + draws, kernels,
             chunks[c]);
    }));
    for (Chunk& chunk : std::span(chunks).first(count)) {
      if (chunk.first_draw != next_attempt) {
        Decode(stream, next_attempt, base, base + draws, kernels, chunk);
      }
      next_attempt = chunk.end_draw;
      base += draws;
      chunk.start = made;
      chunk.count = std::min(chunk.count, size - made);
      made += chunk.count;
    }
    SP_RETURN_IF_ERROR(workers.Run(count, cost, cancelled, [&](int64_t c, int) {
      sink(chunks[c].start, std::span(chunks[c].values).first(chunks[c].count));
    }));
  }
  return absl::OkStatus();
}

int64_t PoolScratchBytes(int64_t size, int threads) {
  const int64_t draws = PoolChunking().draws;
  return ChunksAtOnce(size, draws, threads) * draws * int64_t{sizeof(Half)};
}

}  // namespace spherepow::cpu
