// Runs a stage on every element. Each of the first p.tiles groups takes a whole tile, and needs
// no bounds checks. The later groups take what is left, an element a thread.

#define TILE (THREADS * UNROLL * PACK)
#if PACK == 1
#define main_load_pack main_load
#define main_store_pack main_store
#endif

KERNEL void GA_GROUP_SIZE(THREADS) map(GA_PARAMS) {
  ga_index group = GID_0, thread = LID_0, tiles = p.tiles;
#if TILE > THREADS
  if (group < tiles) {
    main_element e[UNROLL * PACK];
    ga_index first = group * TILE + thread * PACK;
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      main_load_pack(&e[u * PACK], first + u * THREADS * PACK, GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int k = 0; k < UNROLL * PACK; k++) {
      main_compute(&e[k], first + k / PACK * THREADS * PACK + k % PACK, GA_ARGS);
    }
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      main_store_pack(&e[u * PACK], first + u * THREADS * PACK, GA_ARGS);
    }
    return;
  }
#endif
  ga_index i = tiles * TILE + (group - tiles) * THREADS + thread;
  if (i < (ga_index)p.count) {
    main_element e;
    main_load(&e, i, GA_ARGS);
    main_compute(&e, i, GA_ARGS);
    main_store(&e, i, GA_ARGS);
  }
}
