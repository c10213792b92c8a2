// Runs a stage on every element. Each of the first p.tiles groups takes a whole tile, and needs
// no bounds checks. The later groups take what is left, an element a thread. With a PARTNER_STEP,
// a thread's elements lie that far apart, and share some of their work.

#define TILE (THREADS * UNROLL * PACK)
#if PACK == 1
#define main_load_pack main_load
#define main_store_pack main_store
#endif

KERNEL void GA_GROUP_SIZE(THREADS) map(GA_PARAMS) {
  ga_index group = GA_SWEEP, thread = LID_0, tiles = p.tiles;
#if PARTNER_STEP
  if (group < tiles) {
    main_element e[UNROLL];
    ga_index first = group * TILE + (thread & -PARTNER_STEP) * UNROLL + (thread & (PARTNER_STEP - 1));
    UNROLLED for (int u = 0; u < UNROLL; u++) main_load(&e[u], first + u * PARTNER_STEP, GA_ARGS);
    GA_LOADS_FIRST();
    main_compute_partners(e, first, GA_ARGS);
    UNROLLED for (int u = 0; u < UNROLL; u++) main_store(&e[u], first + u * PARTNER_STEP, GA_ARGS);
    return;
  }
#elif TILE > THREADS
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
