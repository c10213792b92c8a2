// Runs a stage on rows of narrow elements that start anywhere within a word. A thread stores UNROLL
// aligned packs. Loads reach up to a pack beyond theirs, so packs keep that far from a row's ends.
// The p.rest elements that a row has there come last, an element a thread.

KERNEL void GA_GROUP_SIZE(THREADS) map_unaligned(GA_PARAMS) {
  ga_index group = GA_SWEEP, thread = LID_0, all_packs = (ga_index)p.rows * (ga_index)p.packs;
  if (group < (ga_index)p.tiles) {
    main_element e[UNROLL * PACK];
    ga_index first = group * (THREADS * UNROLL) + thread, row[UNROLL], column[UNROLL];
    if (first >= all_packs) return;
    UNROLLED for (int u = 0; u < UNROLL; u++) {
      // Past the end a thread repeats its first pack, which costs less than a branch.
      ga_index pack = first + u * THREADS < all_packs ? first + u * THREADS : first;
      row[u] = GA_DIVIDE(pack, packs);
      column[u] = (pack - row[u] * (ga_index)p.packs + 2) * PACK - main_misalignment(row[u], 0, GA_ARGS);
      main_load_pack(&e[u * PACK], row[u], column[u], GA_ARGS);
    }
    GA_LOADS_FIRST();
    UNROLLED for (int k = 0; k < UNROLL * PACK; k++) {
      main_compute(&e[k], row[k / PACK], column[k / PACK] + k % PACK, GA_ARGS);
    }
    UNROLLED for (int u = 0; u < UNROLL; u++) main_store_pack(&e[u * PACK], row[u], column[u], GA_ARGS);
    return;
  }
  ga_index place = (group - (ga_index)p.tiles) * THREADS + thread;
  ga_index row = GA_DIVIDE(place, rest), column = place - row * (ga_index)p.rest;
  if (row < (ga_index)p.rows) {
    if (column >= 2 * PACK - main_misalignment(row, 0, GA_ARGS)) column += (ga_index)p.packs * PACK;
    main_element e;
    main_load(&e, row, column, GA_ARGS);
    main_compute(&e, row, column, GA_ARGS);
    main_store(&e, row, column, GA_ARGS);
  }
}
