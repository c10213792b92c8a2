// A group counts the chosen elements of one chunk or, with PLACES, writes them where they belong.
//
// Values stay in the registers that they were loaded into. Only a byte for each goes through local
// memory: first whether it is chosen, then how many before it are, of one thread's UNROLL.

#define TILE (THREADS * UNROLL)
#define FOR_EACH_ELEMENT(body) \
  if (left >= TILE) { \
    UNROLLED for (int u = 0, i = thread; u < UNROLL; u++, i += THREADS) { body; } \
  } else { \
    UNROLLED for (int u = 0, i = thread; u < UNROLL; u++, i += THREADS) if (i < left) { body; } \
  }

KERNEL void GA_GROUP_SIZE(THREADS) compact(GA_PARAMS) {
  LOCAL_MEM ga_state of_lanes[THREADS], of_blocks[BLOCKS];
  int thread = LID_0;
  ga_index chunk = GID_0, start = chunk * CHUNK, rest = (ga_index)p.size - start;
  ga_state own = ga_identity();
#if PLACES
  LOCAL_MEM ga_uint rank_words[TILE / 4];
  LOCAL_MEM ga_int before_lane[THREADS + 1];
  LOCAL_MEM_ARG ga_ubyte* ranks = (LOCAL_MEM_ARG ga_ubyte*)rank_words;
  ga_long first = chunk == 0 ? 0 : counts[chunk - 1];
  ga_uint placed = 0, room = counts[chunk] - first;
  if (room == 0) rest = 0;
  packed += first;
#endif

#pragma unroll 1
  for (int left = rest < CHUNK ? rest : CHUNK; left > 0; left -= TILE, start += TILE) {
    read_element e[UNROLL];
    FOR_EACH_ELEMENT(read_load(&e[u], start + i, GA_ARGS))
    GA_LOADS_FIRST();
    ga_uint chosen = 0;
    FOR_EACH_ELEMENT({
      read_compute(&e[u], start + i, GA_ARGS);
      chosen |= (ga_uint)e[u].result.v0 << u;
    })
#if PLACES
    UNROLLED for (int u = 0; u < UNROLL; u++) ranks[u * THREADS + thread] = chosen >> u & 1;
    local_barrier();
    own.v0 = 0;
    UNROLLED for (int k = 0; k < UNROLL / 4; k++) {
      // Multiplying adds each byte to those above it.
      ga_uint flags = rank_words[thread * (UNROLL / 4) + k], sums = (flags + own.v0) * 0x01010101u;
      rank_words[thread * (UNROLL / 4) + k] = sums - flags;
      own.v0 = sums >> 24;
    }
    int before = placed + fold_earlier_lanes(of_lanes, of_blocks, own, thread).v0;
    before_lane[thread] = before;
    if (thread == THREADS - 1) before_lane[THREADS] = before + own.v0;
    local_barrier();
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      ga_uint i = u * THREADS + thread, rank = before_lane[i / UNROLL] + ranks[i];
      if ((chosen >> u & 1) & (rank < room)) packed[rank] = e[u].result.v1;
    }
    placed = before_lane[THREADS];
#else
    own.v0 += ga_popcount(chosen);
#endif
  }

#if !PLACES
  ga_state before = fold_earlier_lanes(of_lanes, of_blocks, own, thread);
  if (thread == THREADS - 1) counts[chunk] = before.v0 + own.v0;
#endif
}
